"""Write a first card: find the repository's projects, and try their tests in a clean tree."""

import json
import posixpath
from collections.abc import Iterator
from shlex import quote
from typing import NamedTuple

from delegation import runners
from delegation.runners.runner import Project, Runner, Suite
from delegation.scorecard import measuring
from delegation.scorecard.card import Card, Command
from delegation.scorecard.clean_trees import CleanTrees
from delegation.scorecard.results import FAIL, PASS, Measurement
from delegation.scorecard.ruler import Lock
from delegation.scorecard.site import Watch
from delegation.system import files
from delegation.trees.dependencies import Dependencies
from delegation.trees.file_index import is_under
from delegation.trees.scratch import Scratch
from delegation.trees.snapshots import Snapshots

_MAX_DEPTH = 3
_NOT_PROJECTS = {"examples", "example", "samples", "fixtures", "vendor", "third_party", "docs"}
_MAX_COPIED_BYTES = 200_000_000


class Attempt(NamedTuple):
    """A way to run a project's tests, and what came of it in a clean tree."""

    runner: Runner
    folder: str
    item: Command
    found: Measurement
    copied: list[str]

    @property
    def has_results(self) -> bool:
        """Whether its tests ran, though they may all fail."""
        return self.found.status == PASS or any(
            o in (PASS, FAIL) for o in self.found.parts.values()
        )

    @property
    def rank(self) -> tuple[bool, int, bool]:
        outcomes = list(self.found.parts.values())
        return self.has_results, outcomes.count(PASS), self.found.status == PASS


def _projects(whole: Project) -> dict[tuple[str, str], list[tuple[Runner, Suite]]]:
    """Return the ways to test each project, by its folder and its language."""
    found: dict[tuple[str, str], list[tuple[Runner, Suite]]] = {}
    manifests = {name for runner in runners.EVERY for name in runner.manifests}
    folders = {
        "",
        *(posixpath.dirname(p) for p in whole.paths if posixpath.basename(p) in manifests),
    }
    for folder in sorted(filter(_may_be_project, folders)):
        project = whole.inside(folder)
        for runner in runners.EVERY:
            above = [at for at, language in found if language == runner.language and at != folder]
            is_covered = runner.covers_subprojects and ("" in above or is_under(folder, above))
            if not is_covered and _is_project_of(runner, project, whole, folders):
                for suite in runner.suites(project):
                    found.setdefault((folder, runner.language), []).append((runner, suite))
    specific = {key: ways for key, ways in found.items() if key[1]}
    # A Makefile mostly starts the same tests, and says less about them.
    fallback = found.get(("", ""), [])
    if len(specific) == 1:
        return {key: ways + (fallback if not key[0] else []) for key, ways in specific.items()}
    return specific or ({("", ""): fallback} if fallback else {})


def _may_be_project(folder: str) -> bool:
    names = folder.split("/")
    is_aside = any(name.startswith((".", "_")) or name in _NOT_PROJECTS for name in names)
    return len(names) <= _MAX_DEPTH and not is_aside and not runners.is_test_file(f"{folder}/")


def _is_project_of(runner: Runner, project: Project, whole: Project, folders: set[str]) -> bool:
    """Say whether a folder has the runner's manifest. A root with none may still have tests."""
    if any(name in project.paths for name in runner.manifests):
        return True
    manifests = (
        f"{at}/{name}" for at in filter(_may_be_project, folders) for name in runner.manifests
    )
    return not project.folder and not any(path in whole.paths for path in manifests)


class Starter:
    def __init__(self, snapshots: Snapshots, scratch: Scratch, watch: Watch) -> None:
        self._snapshots, self._scratch, self._watch = snapshots, scratch, watch
        self._tree = snapshots.take()
        self._root = snapshots.checkout.root

    def attempts(self) -> list[Attempt]:
        """Return the best way that was found to test each project."""
        projects = _projects(Project(self._root, "", set(self._snapshots.entries)))
        found = []
        for (folder, language), ways in projects.items():
            name = "tests" if len(projects) == 1 else _id_of(folder, language, list(projects))
            best = self._best(name, folder, ways, [])
            # With every ignored file, to learn whether any is needed.
            if best.found.status != PASS and (ignored := list(self._ignored_files(folder))):
                ways = [
                    way
                    for way in ways
                    if not best.has_results or _item(name, folder, way[1]) == best.item
                ]
                with_all = self._best(name, folder, ways, ignored)
                best = self._with_fewer_files(with_all) if with_all.rank > best.rank else best
            found.append(best)
        return found

    def _best(
        self, name: str, folder: str, ways: list[tuple[Runner, Suite]], copied: list[str]
    ) -> Attempt:
        tried: list[Attempt] = []
        for runner, suite in ways:
            working = [attempt for attempt in tried if measuring.can_vouch(attempt.found)]
            # Once a runner works, only another way to start that same one can do better.
            if working and (working[-1].found.status == PASS or working[0].runner is not runner):
                break
            tried.append(self._try(runner, folder, _item(name, folder, suite), copied))
        return max(tried, key=lambda attempt: attempt.rank)

    def _try(self, runner: Runner, folder: str, item: Command, copied: list[str]) -> Attempt:
        card = Card([item], copy=list(map(_as_pattern, copied)))
        trees = CleanTrees(self._snapshots, self._scratch, card, self._tree)
        site = trees.site(self._tree, f"trying {runner.name}", self._watch)
        return Attempt(runner, folder, item, measuring.measure(item, Lock(1), [site])[0], copied)

    def _ignored_files(self, folder: str) -> Iterator[str]:
        """Yield the ignored files that a project's tests could need."""
        for path in Dependencies(self._snapshots, [], [], has_setup=False).left_out():
            is_near = not folder or "/" not in path or is_under(path, [folder])
            if is_near and files.disk_usage(f"{self._root}/{path}") < _MAX_COPIED_BYTES:
                yield path

    def _with_fewer_files(self, best: Attempt) -> Attempt:
        """Leave out, by halves, the copied files without which the tests do as well."""
        groups = [best.copied]
        while groups:
            group = groups.pop()
            fewer = [path for path in best.copied if path not in group]
            attempt = self._try(best.runner, best.folder, best.item, fewer) if fewer else None
            if attempt and attempt.rank >= best.rank:
                best = attempt
            elif len(group) > 1:
                groups += [group[: len(group) // 2], group[len(group) // 2 :]]
        return best


def _as_pattern(path: str) -> str:
    return "".join(f"[{c}]" if c in "*?[" else c for c in path)


def _id_of(folder: str, language: str, projects: list[tuple[str, str]]) -> str:
    is_alone = sum(at == folder for at, _ in projects) == 1
    words = [folder] if folder and is_alone else [folder, language]
    name = "".join(c if c.isascii() and c.isalnum() else "-" for c in "-".join(words))
    return name.strip("-")[-64:].strip("-") or language


def _item(name: str, folder: str, suite: Suite) -> Command:
    separator = " || exit\n" if "\n" in suite.run else " && "
    run = f"cd {quote(folder)}{separator}{suite.run}" if folder else suite.run
    junit = suite.junit if suite.junit[:1] in ("", "$") else posixpath.join(folder, suite.junit)
    return Command(id=name, run=run, junit=junit, runner=suite.runner)


def card_text(attempts: list[Attempt]) -> str:
    """Write the card. A project whose tests did not run is commented out, if another's did."""
    working = [attempt for attempt in attempts if attempt.has_results] or attempts
    copied = dict.fromkeys(_as_pattern(path) for attempt in working for path in attempt.copied)
    is_make = any(attempt.runner.name == "make" for attempt in working)
    lines = [
        "# Work that changes a protected file is not applied without a review. The usual files",
        "# of tests, snapshots and test settings always are, so list only any others here.",
        f"protect = {_toml(['/Makefile'] if is_make else [])}",
    ]
    if copied:
        lines += [
            "# Ignored files that the tests need in a clean tree.",
            f"copy = {_toml([*copied])}",
        ]
    for attempt in attempts:
        item = attempt.item
        fields = {"id": item.id, "run": item.run, "junit": item.junit, "runner": item.runner}
        block = ["[[item]]", *(f"{key} = {_toml(value)}" for key, value in fields.items() if value)]
        if attempt not in working:
            block = [
                f"# {line}"
                for line in (
                    "These tests did not run in a clean tree.",
                    *"\n".join(block).split("\n"),
                )
            ]
        lines += ["", *block]
    return "\n".join(lines) + "\n"


def _toml(value: str | list[str]) -> str:
    if isinstance(value, str) and "\n" in value and "'''" not in value:
        return f"'''\n{value}\n'''"
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False)
