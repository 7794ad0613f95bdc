"""Bring a tree's Python environments in line with manifests that the work has changed."""

import os
import posixpath
import shutil
from collections.abc import Callable
from pathlib import Path
from shlex import join, quote
from typing import NamedTuple

from delegation.system import files
from delegation.trees import generated, python_manifests, pythons
from delegation.trees.file_index import is_under
from delegation.trees.object_store import Change
from delegation.trees.python_manifests import DependencyGroup, Manifest, name_of
from delegation.trees.pythons import Package
from delegation.trees.tree import Tree

# Runs a shell command in a folder of the tree, and raises if it fails.
Run = Callable[[str, str], object]

_NOT_INSTALLED = 'raise ModuleNotFoundError(f"No module named {__name__!r}", name=__name__)\n'


class _Edit(NamedTuple):
    path: str
    old: Manifest
    new: Manifest


def update(tree: Tree, changes: list[Change], run: Run) -> list[str]:
    """Install what the changed manifests ask for, and remove what they no longer do.

    Returns the manifests that were acted on.
    """
    by_environment: dict[tuple[str, str], list[_Edit]] = {}
    for change in (change for change in changes if python_manifests.is_manifest(change.path)):
        old, new = (
            python_manifests.parse(change.path, tree.store.content(side.id) if side else b"")
            for side in (change.before, change.after)
        )
        for found in _environments(tree, change.path) if old != new else ():
            by_environment.setdefault(found, []).append(_Edit(change.path, old, new))
    return [
        path
        for (place, folder), edits in by_environment.items()
        for path in _Environment(tree, place, folder, run).update(edits)
    ]


def _environments(tree: Tree, manifest: str) -> list[tuple[str, str]]:
    """Return the place, and the project's folder, of the environments nearest to a manifest."""
    active = tree.dependencies.active
    folders = {
        place: posixpath.dirname(place)
        for place in tree.dependencies.originals
        if generated.is_virtual_environment(tree.at(place)) and not place.startswith("../")
    }
    above = {p: f for p, f in folders.items() if not f or is_under(manifest, [f])}
    nearest = max(above.values(), key=len, default=None)
    found = [(place, folder) for place, folder in above.items() if folder == nearest]
    # An environment that lies elsewhere is the project's if it has no other, or if it is activated.
    if active and active not in above and (not found or tree.dependencies.is_activated):
        found.append((active, ""))
    return found


class _Environment:
    def __init__(self, tree: Tree, place: str, folder: str, run: Run) -> None:
        self._tree, self._folder, self._run = tree, folder, run
        self._path = tree.at(place)
        self._python = pythons.executable_in(self._path)
        self._look()

    def _look(self) -> None:
        described = pythons.describe(self._python, self._path, with_packages=True)
        self._site_packages = described.site_packages
        # Of two packages of one name, the first is the one that is imported.
        self._packages = {name_of(package.name): package for package in described.packages[::-1]}

    def _own_package(self, manifest: str) -> Package | None:
        """Return the installed package that is the manifest's own project, if there is one."""
        roots = (self._tree.path, self._tree.recorder.checkout.root)
        urls = [Path(root, posixpath.dirname(manifest)).as_uri() for root in roots]
        return next((p for p in self._packages.values() if p.url.rstrip("/") in urls), None)

    def _concerns_it(self, edit: _Edit) -> bool:
        """Say whether a manifest is this environment's, and not an example's or a test's."""
        folder = posixpath.dirname(edit.path)
        is_usual = folder in (self._folder, posixpath.join(self._folder, "requirements"))
        is_installed = bool(edit.old.names()) and edit.old.names() <= self._packages.keys()
        return is_usual or is_installed or bool(self._own_package(edit.path))

    def _groups_in_use(self, edit: _Edit) -> dict[DependencyGroup, list[str]]:
        """Return the groups that the user has installed, and any that are new."""
        found = {}
        for group, lines in edit.new.groups.items():
            needed = {name_of(line) for line in edit.old.groups.get(group, ()) if ";" not in line}
            if group.kind == python_manifests.MAIN or needed - {""} <= self._packages.keys():
                found[group] = lines
        return found

    def update(self, edits: list[_Edit]) -> list[str]:
        edits = list(filter(self._concerns_it, edits))
        if not edits:
            return []
        required_before = self._required_by_project()
        if not self._sync_with_lock(edits):
            for edit in edits:
                self._install_with_pip(edit)
        self._look()
        wanted = {name for edit in edits for name in edit.new.names()} | self._asked_for()
        dropped = {name for edit in edits for name in edit.old.names()}
        dropped |= required_before - self._required_by_project()
        self._uninstall(self._unneeded(dropped - wanted, wanted))
        return [edit.path for edit in edits]

    def _asked_for(self) -> set[str]:
        """Return the packages that any manifest of the project names, changed or not."""
        folders = (
            self._tree.at(posixpath.join(self._folder, name)) for name in ("", "requirements")
        )
        paths = (path for folder in folders for path in files.matching(folder, ["*.toml", "*.txt"]))
        manifests = filter(python_manifests.is_manifest, (p.replace(os.sep, "/") for p in paths))
        return {
            name for p in manifests for name in python_manifests.parse(p, files.read(p)).names()
        }

    def _is_projects(self, package: Package) -> bool:
        roots = (self._tree.path, self._tree.recorder.checkout.root)
        return is_under(package.url, [Path(root).as_uri() for root in roots]) and not (
            package.url.endswith((".whl", ".tar.gz"))
        )

    def _required_by_project(self) -> set[str]:
        own = filter(self._is_projects, self._packages.values())
        return {name_of(line) for package in own for line in package.requires}

    def _sync_with_lock(self, edits: list[_Edit]) -> bool:
        """Have uv or Poetry install, if the project uses one of them. Returns whether it does."""
        project = posixpath.join(self._folder, python_manifests.PROJECT)
        now = python_manifests.parse(project, files.read(self._tree.at(project)))
        edit = next((e for e in edits if e.path == project), _Edit(project, now, now))
        groups, environment = self._groups_in_use(edit), quote(self._path)
        if all(edit.path.endswith(".txt") for edit in edits):
            return False
        if self._uses("uv"):
            chosen = [
                f"--{kind}={name}"
                for kind, name in groups
                if kind in (python_manifests.EXTRA, python_manifests.GROUP)
            ]
            sync = join(["uv", "sync", "--inexact", "--all-packages", *chosen])
            self._run(self._folder, f"UV_PROJECT_ENVIRONMENT={environment} {sync}")
        elif self._uses("poetry") or (now.is_poetrys and shutil.which("poetry")):
            options = {python_manifests.EXTRA: "--extras", python_manifests.GROUP: "--with"}
            chosen = [f"{options[kind]}={name}" for kind, name in groups if kind in options]
            lock = "(poetry check --lock || poetry lock --no-update || poetry lock)"
            install = join(["poetry", "install", "--no-interaction", *chosen])
            self._run(self._folder, f"export VIRTUAL_ENV={environment}; {lock} && {install}")
        else:
            return False
        for other in (edit for edit in edits if edit.path.endswith(".txt")):
            self._install_with_pip(other)
        return True

    def _uses(self, tool: str) -> bool:
        lock = self._tree.at(posixpath.join(self._folder, f"{tool}.lock"))
        return os.path.exists(lock) and bool(shutil.which(tool))

    def _pip(self, action: str, *arguments: str) -> str:
        """Return a command for pip, or for uv where the environment has no pip."""
        if "pip" not in self._packages and shutil.which("uv"):
            return join(["uv", "pip", action, "--python", self._python, *arguments])
        confirmed = ["--yes"] if action == "uninstall" else []
        command = join([self._python, "-m", "pip", action, *confirmed, *arguments])
        bootstrap = join([self._python, "-m", "ensurepip"])
        return command if "pip" in self._packages else f"{bootstrap} && {command}"

    def _install_with_pip(self, edit: _Edit) -> None:
        arguments, own = [], [name for name, p in self._packages.items() if self._is_projects(p)]
        for group, lines in self._groups_in_use(edit).items():
            added = [line for line in lines if line not in edit.old.groups.get(group, ())]
            if group.kind == python_manifests.FILE and added:
                arguments += ["--requirement", self._tree.at(group.name)]
            elif group.kind != python_manifests.FILE:
                # A project can name itself, to take in its other extras.
                arguments += [line for line in added if name_of(line) not in {"", *own}]
        if edit.old.packaging != edit.new.packaging and self._own_package(edit.path):
            arguments += ["--editable", self._tree.at(posixpath.dirname(edit.path))]
        if arguments:
            self._run(self._folder, self._pip("install", *arguments))

    def _needs(self, names: set[str]) -> set[str]:
        """Return these installed packages with all that they need. The project's own need none."""
        found: set[str] = set()
        while names := (names & self._packages.keys()) - found:
            found |= names
            others = (p for name in names if not self._is_projects(p := self._packages[name]))
            names = {name_of(line) for p in others for line in p.requires if "extra ==" not in line}
        return found

    def _unneeded(self, dropped: set[str], wanted: set[str]) -> list[Package]:
        """Return the dropped packages and their own dependencies, but for those still needed."""
        candidates = self._needs(dropped)
        staying = (self._packages.keys() - candidates) | wanted | {"pip"}
        staying |= self._required_by_project() - dropped
        unneeded = (self._packages[name] for name in sorted(candidates - self._needs(staying)))
        return [package for package in unneeded if not self._is_projects(package)]

    def _uninstall(self, packages: list[Package]) -> None:
        if private := [
            package.name for package in packages if package.folder == self._site_packages
        ]:
            self._run(self._folder, self._pip("uninstall", *private))
        # A shared Python's packages are not ours to remove, so they are hidden.
        for package in (package for package in packages if package.folder != self._site_packages):
            for module in {name.partition(".")[0] for name in package.top_files}:
                if module.isidentifier() and module != "__pycache__":
                    stand_in = os.path.join(self._site_packages, f"{module}.py")
                    files.replace(stand_in, _NOT_INSTALLED.encode(), durable=False)
