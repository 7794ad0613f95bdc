"""Bring a tree's `node_modules` in line with manifests that the work has changed."""

import json
import os
import posixpath
from collections.abc import Iterator

from delegation.runners.node_scripts import LOCKS, MANIFEST
from delegation.trees.generated import NODE_MARKERS, NODE_MODULES
from delegation.trees.object_store import Change, Entry
from delegation.trees.tree import Tree

_NPM_LOCK = "package-lock.json"
_LOCKS = {"pnpm-workspace.yaml": "pnpm", **LOCKS, _NPM_LOCK: "npm", "npm-shrinkwrap.json": "npm"}
_INSTALLS = {
    "npm": "npm install --no-audit --no-fund",
    "pnpm": "pnpm install --no-frozen-lockfile --config.confirmModulesPurge=false",
    "yarn": "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install",
    "bun": "bun install",
}
_DEPENDENCY_KEYS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_INSTALL_KEYS = (*_DEPENDENCY_KEYS, "overrides", "resolutions", "pnpm", "workspaces")


def installs(tree: Tree, changes: list[Change]) -> dict[str, str]:
    """Return the command to run in each folder whose packages the changes bear on."""
    found = {}
    for path, before, after in changes:
        folder, name = posixpath.split(path)
        if name == MANIFEST:
            old, new = _fields(tree, before), _fields(tree, after)
            # A package that is added or removed may be a member of a workspace.
            if before and after and all(old.get(key) == new.get(key) for key in _INSTALL_KEYS):
                continue
            is_first = not any(map(old.get, _DEPENDENCY_KEYS)) and any(
                map(new.get, _DEPENDENCY_KEYS)
            )
        elif name == _NPM_LOCK and _locked_packages(tree, before) == _locked_packages(tree, after):
            continue
        elif name in _LOCKS:
            is_first = False
        else:
            continue
        if (root := _install_root(tree, folder, is_first)) is not None:
            found[root] = _INSTALLS[_manager(tree, root) or "npm"]
    return found


def _fields(tree: Tree, manifest: Entry | None) -> dict[str, object]:
    try:
        return dict(json.loads(tree.store.content(manifest.id))) if manifest else {}
    except ValueError, TypeError:
        return {}


def _locked_packages(tree: Tree, lock: Entry | None) -> object:
    """Return what an npm lock installs. A release changes only the project's own version in it."""
    fields = _fields(tree, lock)
    packages = fields.get("packages")
    if not isinstance(packages, dict):
        return fields.get("dependencies")
    return {path: about for path, about in packages.items() if NODE_MODULES in path}


def _upwards(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = posixpath.dirname(folder)
    yield ""


def _has(tree: Tree, folder: str, *names: str) -> bool:
    return os.path.exists(tree.at(posixpath.join(folder, *names)))


def _manager(tree: Tree, folder: str) -> str:
    """Name the package manager that installs in this folder, if anything shows it."""
    marked = (tool for name, tool in NODE_MARKERS.items() if _has(tree, folder, NODE_MODULES, name))
    locked = (tool for name, tool in _LOCKS.items() if _has(tree, folder, name))
    return next(marked, "") or next(locked, "")


def _install_root(tree: Tree, folder: str, is_first_dependency: bool) -> str | None:
    """Find the folder that a manifest is installed from. None if the user does not install it."""
    projects = [above for above in _upwards(folder) if _has(tree, above, MANIFEST)]
    installed = [project for project in projects if _has(tree, project, NODE_MODULES)]
    managed = [project for project in installed if _manager(tree, project)]
    return next(iter(managed or installed or (projects[-1:] if is_first_dependency else [])), None)
