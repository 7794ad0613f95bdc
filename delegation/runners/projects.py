"""Find a repository's projects, and the ways in which each one's tests may be run."""

import posixpath
from typing import NamedTuple

from delegation import runners
from delegation.runners.runner import Project, Runner, Suite

_MAX_DEPTH = 3
_NOT_PROJECTS = {"examples", "example", "samples", "fixtures", "vendor", "third_party", "docs"}


class Candidate(NamedTuple):
    """A folder with tests in one language."""

    folder: str
    language: str
    # The likeliest first.
    ways: list[tuple[Runner, Suite]]

    def covers(self, other: Candidate) -> bool:
        """Say whether running this one's tests also runs the other's."""
        is_above = not self.folder or other.folder.startswith(f"{self.folder}/")
        return is_above and self.language == other.language and self.ways[0][0].covers_subprojects


def find(whole: Project) -> list[Candidate]:
    """List the candidates, each before those inside it."""
    manifests = {name for runner in runners.EVERY for name in runner.manifests}
    folders = {posixpath.dirname(p) for p in whole.paths if posixpath.basename(p) in manifests}
    projects = [whole.inside(folder) for folder in sorted(filter(_may_be_project, {"", *folders}))]
    found: dict[tuple[str, str], list[tuple[Runner, Suite]]] = {}
    for runner in runners.EVERY:
        own = [p for p in projects if any(name in p.paths for name in runner.manifests)]
        # A repository with no manifest may still have tests.
        for project in own or [whole]:
            for suite in runner.suites(project):
                found.setdefault((project.folder, runner.language), []).append((runner, suite))
    candidates = [Candidate(*key, ways) for key, ways in sorted(found.items()) if key[1]]
    # A Makefile mostly starts the same tests, and says less about them.
    by_make = found.get(("", ""), [])
    if len(candidates) == 1 and not candidates[0].folder:
        candidates[0].ways.extend(by_make)
    return candidates or ([Candidate("", "", by_make)] if by_make else [])


def _may_be_project(folder: str) -> bool:
    names = folder.split("/")
    is_aside = any(name.startswith((".", "_")) or name in _NOT_PROJECTS for name in names)
    return len(names) <= _MAX_DEPTH and not is_aside and not runners.is_test_file(f"{folder}/")
