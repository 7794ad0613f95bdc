"""Tell writing plans from writing code."""

from delegation.counting.exclusions import has_prose_name
from delegation.counting.paths import MKTEMP

# Prose with no extension. Any other such file may be a script.
_DOCUMENTS = ("readme", "license", "changelog", "notice", "authors", "copying", "todo", "notes")


def is_prose(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    if "." in name:
        return name[0] != "." and has_prose_name(name) and name != "cmakelists.txt"
    return name in _DOCUMENTS or path.startswith(MKTEMP)
