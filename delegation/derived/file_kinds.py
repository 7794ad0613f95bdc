"""The kinds of file that `--by kind` tells apart."""

from delegation import runners
from delegation.counting.paths import is_inside
from delegation.counting.prose_paths import is_prose

CODE, TESTS, PROSE = "code", "tests", "prose"


def kind_of(path: str, root: str) -> str:
    """Return a file's kind. A program that is typed into no file is code."""
    if is_prose(path):
        return PROSE
    # The folders above the project say nothing about its files.
    return (
        TESTS
        if runners.is_test_file(path[len(root) :] if is_inside(path, root) else path)
        else CODE
    )
