"""What the rest of the program knows about a test runner."""

import os
import posixpath
from collections.abc import Collection, Iterator
from typing import NamedTuple

from delegation.system import files

PASS, FAIL, ERROR, SKIPPED = "pass", "fail", "error", "skipped"
JUNIT = "$SCORE_OUT/junit.xml"


class Case(NamedTuple):
    """One test's result. ERROR is for one that could not run, or a file that did not load."""

    name: str
    outcome: str
    message: str = ""


class OutputFiles(NamedTuple):
    """What a command has left: the files with its two streams, and its `$SCORE_OUT`."""

    stdout: str
    stderr: str
    folder: str

    def text(self) -> str:
        return (files.read(self.stdout) + files.read(self.stderr)).decode(errors="replace")


class Project(NamedTuple):
    """A folder of the user's checkout."""

    root: str
    folder: str
    # Every file in it and below it, by its path from the folder.
    paths: Collection[str]

    def at(self, *names: str) -> str:
        return os.path.join(self.root, self.folder, *names)

    def text(self, name: str) -> str:
        return files.read(self.at(name)).decode("utf-8-sig", "replace")

    def inside(self, folder: str) -> Project:
        paths = {p[len(folder) + 1 :] for p in self.paths if p.startswith(f"{folder}/")}
        return Project(self.root, posixpath.join(self.folder, folder), paths) if folder else self


class Suite(NamedTuple):
    """One way to run a project's tests, from the project's folder."""

    run: str
    # Where it writes JUnit XML, or the runner whose own output it gives. With neither, only the
    # exit code counts.
    junit: str = ""
    runner: str = ""


class Runner:
    name: str
    # A project has one item for each language.
    language: str
    # A folder with one of these files is a project.
    manifests: tuple[str, ...]
    # Whether the tests of a project also cover the projects in its subfolders.
    covers_subprojects = True
    # Folders of tests, in lower case, and patterns for the names of its files.
    test_folders: tuple[str, ...] = ()
    test_names: tuple[str, ...] = ()
    snapshot_names: tuple[str, ...] = ()
    # Files by which it can be told to pass anything.
    setup_names: tuple[str, ...] = ()
    reads_results = False

    def suites(self, project: Project) -> Iterator[Suite]:
        """Yield the ways in which this runner may run a project's tests, the likeliest first."""
        raise NotImplementedError

    def read(self, output: OutputFiles) -> Iterator[Case]:
        """Yield each test's result. Only a runner that `reads_results` has this."""
        raise NotImplementedError
