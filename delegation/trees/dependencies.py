"""Give a clean tree the ignored files that it needs, without a way back to the checkout's code."""

import glob
import json
import os
import shutil
from collections.abc import Iterator

from delegation.errors import UsageError
from delegation.system import files
from delegation.trees.checkout import Checkout

_MODULES = "node_modules"


class Dependencies:
    def __init__(self, checkout: Checkout, copied: list[str], has_setup: bool) -> None:
        """With no `setup` to install them, the checkout's own packages are lent."""
        self._root = checkout.root
        self._copied = [path for pattern in copied for path in self._matches(pattern)]
        folders = [] if has_setup else [path.rstrip("/") for path in checkout.ignored()]
        self._modules = [path for path in folders if os.path.basename(path) == _MODULES]
        self._venvs = [path for path in folders if os.path.exists(self._at(path, "pyvenv.cfg"))]

    def _at(self, *path: str) -> str:
        return os.path.join(self._root, *path)

    def _matches(self, pattern: str) -> list[str]:
        found = glob.glob(pattern.rstrip("/"), root_dir=self._root, include_hidden=True)
        if not found:
            raise UsageError(f"scorecard.toml: copy: {pattern} is not there; make it, or unlist it")
        return found

    def variables(self) -> dict[str, str]:
        # uv would otherwise point the user's own environment at a tree that is about to go.
        return {"UV_NO_SYNC": "1"} if self._venvs else {}

    def put_in(self, tree: str) -> None:
        for path in self._copied:
            source, target = self._at(path), os.path.join(tree, path)
            files.make_folder(os.path.dirname(target))
            if os.path.basename(path) == _MODULES or os.path.lexists(target):
                continue
            if os.path.isdir(source):
                shutil.copytree(source, target, symlinks=True)
            else:
                shutil.copy2(source, target)
        named = [path for path in self._copied if os.path.basename(path) == _MODULES]
        for path in dict.fromkeys((*self._venvs, *self._modules, *named)):
            target = os.path.join(tree, path)
            if os.path.isdir(os.path.dirname(target)) and not os.path.lexists(target):
                self._lend(self._at(path), target, tree, self._needing_workspace(self._at(path)))
                files.replace(os.path.join(target, ".gitignore"), b"*\n", durable=False)

    def _lend(self, source: str, target: str, tree: str, copied: set[str]) -> None:
        """Link each package, but lead a link to one of the project's own into the tree."""
        os.mkdir(target)
        for entry in os.scandir(source):
            path, name = os.path.join(target, entry.name), entry.name
            if entry.is_symlink():
                leads_to = os.readlink(entry.path)
                if os.path.isabs(leads_to) and self._is_own(leads_to):
                    leads_to = tree + os.path.realpath(leads_to)[len(self._root) :]
                elif not os.path.realpath(entry.path).startswith(self._root + os.sep):
                    leads_to = os.path.realpath(entry.path)
                os.symlink(leads_to, path, entry.is_dir())
            elif not entry.is_dir():
                shutil.copy2(entry.path, path)
            elif name.startswith("@") or name == ".bin":
                self._lend(entry.path, path, tree, copied)
            elif entry.path in copied:
                shutil.copytree(entry.path, path, symlinks=True)
            # Other hidden folders are caches of the checkout's code.
            elif name == ".pnpm" or not name.startswith("."):
                os.symlink(entry.path, path, target_is_directory=True)

    def _is_own(self, path: str) -> bool:
        inside = os.path.join(os.path.realpath(path), "")
        is_installed = _MODULES in inside[len(self._root) :].split(os.sep)
        return inside.startswith(self._root + os.sep) and not is_installed

    def _needing_workspace(self, modules: str) -> set[str]:
        """Node looks from where a package really is, so these must really be in the tree."""
        packages = dict(_packages(modules)) if os.path.basename(modules) == _MODULES else {}
        own = {name for name, path in packages.items() if self._is_own(path)}
        needs = {name: _dependencies(packages[name]) for name in packages.keys() - own if own}
        reached = set(own)
        while more := {name for name in needs.keys() - reached if needs[name] & reached}:
            reached |= more
        return {packages[name] for name in reached - own}


def _packages(modules: str) -> Iterator[tuple[str, str]]:
    for name in (*glob.glob("[!@]*", root_dir=modules), *glob.glob("@*/*", root_dir=modules)):
        yield name.replace(os.sep, "/"), os.path.join(modules, name)


def _dependencies(package: str) -> set[str]:
    try:
        manifest = json.loads(files.read(os.path.join(package, "package.json")))
        return {*manifest.get("dependencies", ()), *manifest.get("peerDependencies", ())}
    except (ValueError, AttributeError, TypeError):
        return set()
