"""Find programs. Importing shutil would cost the hook more than all its other work."""

import os
import sys

_ENDINGS = (".exe", ".cmd", ".bat") if sys.platform == "win32" else ("",)


def find(name: str, folders: str = "") -> str:
    """Return a program's path in these folders, which are PATH's by default, or nothing."""
    for folder in (folders or os.environ.get("PATH", "")).split(os.pathsep):
        for ending in _ENDINGS:
            path = os.path.join(folder, name + ending)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    return ""


def delegation_command() -> str:
    """Return how a shell with this PATH starts `delegation`."""
    beside = "" if find("delegation") else find("delegation", os.path.dirname(sys.executable))
    return beside.replace(os.sep, "/") or "delegation"


def is_plain(word: str) -> bool:
    """Say whether it can be nothing but a name, to a shell or to a model."""
    return word.isascii() and all(c.isalnum() or c in "_.:/@-" for c in word) and word != ""


def command_line(*words: str) -> str:
    """Quote words as `shlex.join` does, without the import of `re`."""
    return " ".join(w if is_plain(w) else "'" + w.replace("'", "'\\''") + "'" for w in words)
