"""Tell writing plans from writing code."""

from delegation.counting.exclusions import has_prose_name
from delegation.counting.paths import MKTEMP, is_inside

CODE, TESTS, PROSE = "code", "tests", "prose"

# Prose with no extension. Any other such file may be a script.
_DOCUMENTS = ("readme", "license", "changelog", "notice", "authors", "copying", "todo", "notes")
_TEST_FOLDERS = frozenset(("test", "tests", "__tests__", "spec", "e2e", "testdata"))
_TEST_ENDINGS = ("_test", "_tests", "_spec", ".test", ".spec", "Test", "Tests")


def is_prose(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    if "." in name:
        return name[0] != "." and has_prose_name(name) and name != "cmakelists.txt"
    return name in _DOCUMENTS or path.startswith(MKTEMP)


def kind_of(path: str, root: str) -> str:
    """A program that is typed into no file is code."""
    if is_prose(path):
        return PROSE
    # The folders above the project say nothing about its files.
    *folders, name = (path[len(root) :] if is_inside(path, root) else path).split("/")
    stem = name.rpartition(".")[0]
    is_test = stem.startswith("test_") or stem.endswith(_TEST_ENDINGS) or stem == "conftest"
    return TESTS if is_test or not _TEST_FOLDERS.isdisjoint(map(str.lower, folders)) else CODE
