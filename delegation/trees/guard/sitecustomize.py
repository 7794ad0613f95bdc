"""Keep any Python in a clean tree from importing the user's checkout, as an editable install would.

It runs in the project's own Python, so it imports nothing of ours.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location

_CHECKOUT = os.environ.get("DELEGATION_CHECKOUT", "")
_TREE = os.environ.get("DELEGATION_TREE", "")


def _in_tree(path: str) -> str:
    """Return a checkout path's counterpart in the tree, unless it is of an installed Python."""
    real = os.path.join(os.path.realpath(path), "")
    installed = (_TREE, sys.prefix, sys.base_prefix)
    if not real.startswith(os.path.join(_CHECKOUT, "")) or "-packages" + os.sep in real:
        return path
    inner = [os.path.join(os.path.realpath(folder), "") for folder in installed]
    if any(real.startswith(folder) and len(folder) > len(_CHECKOUT) + 1 for folder in inner):
        return path
    return os.path.normpath(_TREE + real[len(_CHECKOUT) :])


class _Redirect:
    """Redirects imports of editable installs that use a finder of their own, and no path."""

    def __init__(self, finder: object) -> None:
        self._finder = finder

    def __getattr__(self, name: str) -> object:
        return getattr(self._finder, name)

    def find_spec(self, name: str, *where: object) -> ModuleSpec | None:
        spec: ModuleSpec | None = self._finder.find_spec(name, *where)  # type: ignore[attr-defined]
        if spec and spec.has_location and spec.origin and _in_tree(spec.origin) != spec.origin:
            origin = _in_tree(spec.origin)
            return spec_from_file_location(name, origin) if os.path.exists(origin) else None
        if spec and not spec.has_location and spec.submodule_search_locations:
            spec.submodule_search_locations = list(map(_in_tree, spec.submodule_search_locations))
        return spec


def _install() -> None:
    here = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [_in_tree(path) for path in sys.path if os.path.realpath(path) != here]
    sys.meta_path[:] = [
        finder
        if getattr(finder, "__module__", "").startswith("_frozen")
        or not hasattr(finder, "find_spec")
        else _Redirect(finder)
        for finder in sys.meta_path
    ]
    # This file has taken the place of the Python's own.
    theirs = PathFinder.find_spec("sitecustomize")
    if theirs and theirs.loader:
        theirs.loader.exec_module(module_from_spec(theirs))


if __name__ == "sitecustomize" and _CHECKOUT and _TREE:
    _install()
