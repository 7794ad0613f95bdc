"""Rewrite paths that lead into the user's folders, so that they lead into a tree's copies."""

import os
import re
import shlex
import sys
from collections.abc import Iterator, Mapping

_SEPARATOR = r"[/\\]+" if sys.platform == "win32" else "/+"
_NAME = r"""[^\s/\\'"`:;,|=*?()<>\[\]{}]*[^\s/\\'"`:;,|=*?()<>\[\]{}.!]|\.\.?(?=/)"""


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return None
    return status.st_dev, status.st_ino


def _with_parents(path: str) -> Iterator[str]:
    """Yield a path and then each folder above it."""
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


class PathMap:
    """Knows a folder however it is spelled: through a link, or with other slashes or case."""

    def __init__(self, copies: Mapping[str, str]) -> None:
        """Make a map from `copies`, which gives the place of each folder's copy."""
        self._copies = {_identity(source): copy for source, copy in copies.items()}
        self._copies.pop(None, None)
        self._found: dict[str, str] = {}
        # These may have spaces, at which any other path in a text is taken to end.
        as_typed = filter(self._copy_of, _with_parents(os.environ.get("PWD", "")))
        known = sorted({*copies, *map(os.path.realpath, copies), *as_typed}, key=len, reverse=True)
        starts = (_SEPARATOR.join(map(re.escape, re.split(_SEPARATOR, path))) for path in known)
        self._paths = re.compile(
            rf"(?<![\w./\\-])(?:(?:{'|'.join(starts)})(?![\w-]|\.\w)|~(?=/)|[a-z]:(?=[/\\])|(?=/))"
            rf"(?:{_SEPARATOR}(?:{_NAME}))*",
            re.IGNORECASE,
        )

    def path(self, given: str) -> str:
        """Return the counterpart of a path, or the path itself if it lies in no copied folder."""
        full = os.path.expanduser(given)
        # Asking about a path that begins with two backslashes would open a connection.
        if not os.path.isabs(full) or full.startswith("\\\\"):
            return given
        full = os.path.normpath(full) if ".." in full else full
        ends = [found.start() for found in re.finditer(_SEPARATOR, full)][1:]
        ends.append(len(full))
        # The innermost copied folder decides. Failing one, a link may lead into the middle of one.
        for locate, order in ((self._copy_of, ends[::-1]), (self._copy_behind_link, ends)):
            for end in order:
                if copy := locate(full[:end]):
                    return copy.replace(os.sep, "/") + full[end:]
        return given

    def _copy_of(self, path: str) -> str:
        if path not in self._found:
            self._found[path] = self._copies.get(_identity(path), "")
        return self._found[path]

    def _copy_behind_link(self, path: str) -> str:
        real = os.path.realpath(path) if os.path.islink(path) else ""
        folder = next(filter(self._copy_of, _with_parents(real)), "")
        return folder and self._copy_of(folder) + real[len(folder) :]

    def existing_path(self, given: str) -> str:
        """Map a path, unless it leads to something that has no copy, such as an ignored file."""
        moved = self.path(given)
        has_no_copy = moved != given and not os.path.lexists(moved)
        return given if has_no_copy and os.path.lexists(os.path.expanduser(given)) else moved

    def text(self, text: str, only_existing: bool = True, is_shell: bool = False) -> str:
        """Rewrite each path in a text. In shell code, one that gains a space is quoted."""

        def move(found: re.Match[str]) -> str:
            moved = self.existing_path(found[0]) if only_existing else self.path(found[0])
            if not is_shell or moved == found[0] or " " not in moved or " " in found[0]:
                return moved
            before = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
            is_quoted = before.count('"') % 2 or before.count("'") % 2
            return moved if is_quoted else shlex.quote(moved)

        return self._paths.sub(move, text)
