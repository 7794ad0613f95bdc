"""Write a first card: find the repository's projects, and try their tests in a clean tree."""

import glob
import json
import posixpath
import re
from shlex import quote
from typing import NamedTuple

from delegation.runners import projects
from delegation.runners.node_scripts import MANIFEST
from delegation.runners.projects import Candidate
from delegation.runners.runner import Project, Runner, Suite
from delegation.scorecard import measuring
from delegation.scorecard.card import Card, CommandItem
from delegation.scorecard.clean_trees import CleanTrees
from delegation.scorecard.locked_card import CardLock
from delegation.scorecard.results import FAIL, PASS, Measurement
from delegation.scorecard.workspace import Progress
from delegation.system import files
from delegation.trees.dependencies import Dependencies
from delegation.trees.file_index import is_under
from delegation.trees.recorder import CheckoutRecorder
from delegation.trees.scratch import Scratch

_BUILT = ("lib", "es", "esm", "cjs", "umd")
_MAX_COPIED_BYTES = 200_000_000


class TriedItem(NamedTuple):
    """A way to run a project's tests, and what came of it in a clean tree."""

    runner: Runner
    item: CommandItem
    found: Measurement
    copied: list[str]

    @property
    def has_results(self) -> bool:
        """Say whether its tests ran, though they may all fail."""
        return self.found.status == PASS or not {PASS, FAIL}.isdisjoint(self.found.parts.values())

    @property
    def rank(self) -> tuple[bool, int, bool]:
        outcomes = list(self.found.parts.values())
        return self.has_results, outcomes.count(PASS), self.found.status == PASS


class CardGenerator:
    def __init__(self, recorder: CheckoutRecorder, scratch: Scratch, progress: Progress) -> None:
        self._recorder, self._scratch, self._progress = recorder, scratch, progress
        self._tree = recorder.record()
        self._root = recorder.checkout.root

    def attempts(self) -> list[TriedItem]:
        """Return the best way that was found to test each project."""
        found: list[tuple[Candidate, TriedItem]] = []
        for candidate in projects.find(Project(self._root, "", set(self._recorder.entries))):
            if not any(above.covers(candidate) and tried.has_results for above, tried in found):
                found.append((candidate, self._settle(candidate)))
        is_single = sum(attempt.has_results for _, attempt in found) == 1
        for candidate, attempt in found:
            if len(found) > 1 and not (is_single and attempt.has_results):
                attempt.item.id = _id_of(candidate, [other for other, _ in found])
        return [attempt for _, attempt in found]

    def _settle(self, candidate: Candidate) -> TriedItem:
        """Find a project's best command, and the ignored files that it needs."""
        ways = [(runner, _item(candidate.folder, suite)) for runner, suite in candidate.ways]
        best = self._best(ways, [])
        if best.found.status == PASS or not (ignored := self._ignored_files(candidate.folder)):
            return best
        with_all = self._best([(best.runner, best.item)] if best.has_results else ways, ignored)
        return self._with_fewer_files(with_all) if with_all.rank > best.rank else best

    def _best(self, ways: list[tuple[Runner, CommandItem]], copied: list[str]) -> TriedItem:
        tried: list[TriedItem] = []
        for runner, item in ways:
            working = [attempt for attempt in tried if measuring.item_can_regress(attempt.found)]
            # Once a runner works, only another way to start that same one can do better.
            if working and (working[-1].found.status == PASS or working[0].runner is not runner):
                break
            tried.append(self._try(runner, item, copied))
        return max(tried, key=lambda attempt: attempt.rank)

    def _try(self, runner: Runner, item: CommandItem, copied: list[str]) -> TriedItem:
        card = Card([item], copy=list(map(glob.escape, copied)))
        trees = CleanTrees(self._recorder, self._scratch, card, self._tree)
        workspace = trees.workspace(self._tree, f"trying {runner.name}", self._progress)
        return TriedItem(runner, item, measuring.measure(item, CardLock(1), [workspace])[0], copied)

    def _ignored_files(self, folder: str) -> list[str]:
        """List the ignored files that a project's tests could need."""
        found = []
        for path in Dependencies(self._recorder, [], [], has_setup=False).left_out():
            parent, name = posixpath.split(path)
            # A copy of compiled code would hide every change to its source.
            is_built = name in _BUILT and posixpath.join(parent, MANIFEST) in self._recorder.entries
            if not is_built and (not folder or not parent or is_under(path, [folder])):
                found.append(path)
        return [p for p in found if files.disk_usage(f"{self._root}/{p}") < _MAX_COPIED_BYTES]

    def _with_fewer_files(self, best: TriedItem) -> TriedItem:
        """Leave out, by halves, the copied files without which the tests do as well."""
        groups = [best.copied]
        while groups:
            group = groups.pop()
            fewer = [path for path in best.copied if path not in group]
            attempt = self._try(best.runner, best.item, fewer) if fewer else None
            if attempt and attempt.rank >= best.rank:
                best = attempt
            elif len(group) > 1:
                groups += [group[: len(group) // 2], group[len(group) // 2 :]]
        return best


def _id_of(project: Candidate, every: list[Candidate]) -> str:
    """Name an item for its folder, or for its language where that does not tell it apart."""
    is_alone = sum(other.folder == project.folder for other in every) == 1
    text = project.folder if project.folder and is_alone else f"{project.folder}-{project.language}"
    return re.sub(r"[^A-Za-z0-9]+", "-", text)[-64:].strip("-") or project.language


def _item(folder: str, suite: Suite) -> CommandItem:
    separator = " || exit\n" if "\n" in suite.run else " && "
    run = f"cd {quote(folder)}{separator}{suite.run}" if folder else suite.run
    junit = suite.junit if suite.junit[:1] in ("", "$") else posixpath.join(folder, suite.junit)
    return CommandItem(id="tests", run=run, junit=junit, runner=suite.runner)


def card_text(attempts: list[TriedItem]) -> str:
    """Write the card. A project whose tests did not run is commented out, if another's did."""
    working = [attempt for attempt in attempts if attempt.has_results] or attempts
    copied = dict.fromkeys(glob.escape(path) for attempt in working for path in attempt.copied)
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
            text = "\n".join(["These tests did not run in a clean tree.", *block])
            block = [f"# {line}" for line in text.split("\n")]
        lines += ["", *block]
    return "\n".join(lines) + "\n"


def _toml(value: str | list[str]) -> str:
    if isinstance(value, str) and "\n" in value and "'''" not in value:
        return f"'''\n{value}\n'''"
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False)
