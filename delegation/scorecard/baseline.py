"""Measure the tree that the work began with, early and only once.

Run as a program, it measures in the background the `Baseline` that is on its standard input.
"""

import hashlib
import os
import pickle
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import msgspec

from delegation import __version__
from delegation.scorecard import measuring
from delegation.scorecard.card import CommandItem, Item, PredictionItem
from delegation.scorecard.clean_trees import CleanTrees
from delegation.scorecard.locked_card import LockedCard, definition
from delegation.scorecard.results import Measurement
from delegation.scorecard.workspace import Progress
from delegation.system import detached, files, processes

Measurements = dict[str, Measurement]

_KEPT_RESULTS = 8
_KEPT_SECONDS = 86400


class Baseline:
    def __init__(self, trees: CleanTrees, locked: LockedCard, items: list[Item]) -> None:
        self._trees, self._locked = trees, locked
        # Items that are repeated take turns with the work, and so are not measured here.
        self._items = [item for item in items if item.times == 1]
        self._commands = [item for item in self._items if isinstance(item, CommandItem)]
        self._others = [i for i in items if not isinstance(i, CommandItem | PredictionItem)]
        self._folder = os.path.join(trees.recorder.folder, "results")
        self._found: Measurements = {}
        # Whether the commands' results are from an earlier run, or from beside the delegate's work.
        self.is_reused = self.is_provisional = False
        self._worker: subprocess.Popen[bytes] | None = None
        self._began = time.time()

    def _key(self, *more: object) -> str:
        """Return the path of a file that belongs to this card, and to these other facts."""
        card, items = self._locked.card, (*self._commands, *self._others)
        defined = [(item.id, definition(item)) for item in items]
        facts = (__version__, card.setup, card.copy, defined, self._locked.lock.waived, more)
        return os.path.join(self._folder, hashlib.sha256(ascii(facts).encode()).hexdigest())

    def _results_file(self, tree: str) -> str:
        originals = self._trees.dependencies.originals
        packages = [(place, hash(tuple(o.signatures.values()))) for place, o in originals.items()]
        return self._key(tree, packages)

    def keep(self, tree: str, found: Measurements) -> None:
        """Keep a tree's results, in case it is the base of a later comparison."""
        if self._commands and tree not in self._trees.with_own_packages:
            results = {item.id: found[item.id] for item in self._commands}
            with suppress(OSError, UnicodeError):
                files.replace(self._results_file(tree), msgspec.msgpack.encode(results), False)
                if any(map(measuring.item_can_regress, results.values())):
                    files.replace(f"{self._key()}.works", b"", durable=False)
                newest = sorted(files.matching(self._folder, ["*"]), key=files.modified)[::-1]
                files.remove_paths(newest[_KEPT_RESULTS:])

    def _load(self) -> None:
        """Take the base's results from the background, or from an identical tree of late."""
        path = self._results_file(self._trees.base)
        is_reused = files.modified(path) < self._began
        if self._found or time.time() - files.modified(path) > _KEPT_SECONDS:
            return
        with suppress(msgspec.DecodeError):
            found = msgspec.msgpack.decode(files.read(path), type=Measurements)
            if not is_reused or any(map(measuring.item_can_regress, found.values())):
                self._found, self.is_reused, self.is_provisional = found, is_reused, True

    def _measure(self, items: list[Item], progress: Progress) -> None:
        if items:
            workspace = self._trees.workspace(self._trees.base, "before", progress)
            for item in items:
                (self._found[item.id],) = measuring.measure(item, self._locked.lock, [workspace])

    def measure_commands(self, progress: Progress) -> Measurements:
        """Measure the commands afresh, with nothing else going on."""
        self._measure([*self._commands], progress)
        self.is_reused = self.is_provisional = False
        self.keep(self._trees.base, self._found)
        return self._found

    def failures(self, progress: Progress, trusts_earlier_runs: bool = True) -> Measurements:
        """Return each item's measurement if none could vouch for any work, or else nothing."""
        if trusts_earlier_runs and os.path.exists(f"{self._key()}.works"):
            return {}
        if any(map(measuring.item_can_regress, self.measure_commands(progress).values())):
            return {}
        # An estimate is left unmeasured, since each measurement of it is an attempt.
        if any(isinstance(item, PredictionItem) for item in self._items):
            return {}
        self._measure(self._others, progress)
        judged = (
            measuring.judge(item, self._locked, self._found[item.id]) for item in self._others
        )
        if any(measuring.item_can_regress(item.now) for item in judged):
            files.replace(f"{self._key()}.works", b"", durable=False)
            return {}
        return dict(self._found)

    def forget_that_it_works(self) -> None:
        files.remove(f"{self._key()}.works")

    def start(self) -> None:
        """Begin to measure the commands and to prepare their tree, in another process."""
        self._load()
        with tempfile.TemporaryFile(dir=self._trees.scratch.folder) as given:
            pickle.dump(self, given)
            given.seek(0)
            marker = {processes.MARKER_VARIABLE: self._trees.scratch.name + processes.BACKGROUND}
            command = detached.python_command(__name__)
            self._worker = detached.start(command, given, variables=marker)

    def work_in_background(self) -> None:
        self._trees.scratch.name += processes.BACKGROUND
        if not self._found:
            self.measure_commands(Progress())
        self._trees.get_ready()

    def results(self, progress: Progress) -> Measurements:
        """Return the measurement of each item that is not repeated."""
        if self._worker and self._worker.poll() is None:
            progress.tell("before: waiting for the tests")
            while self._worker.poll() is None:
                progress.check()
                time.sleep(0.01)
        self._load()
        if any(item.id not in self._found for item in self._commands):
            self.measure_commands(progress)
        self._measure([item for item in self._items if item.id not in self._found], progress)
        return self._found

    def is_in_doubt(self, now: Measurements, has_regression: bool) -> bool:
        """Say whether provisional results might decide the verdict wrongly.

        The machine may have changed since they were taken, or the delegate's own tests may have
        held a port. A test that failed then for another reason than now would excuse a new fault.
        """
        if not self.is_provisional:
            return False
        pairs = ((self._found[item.id], now[item.id]) for item in self._commands)
        return (has_regression and self.is_reused) or any(
            _fail_differently(*pair) for pair in pairs
        )


def _fail_differently(before: Measurement, now: Measurement) -> bool:
    def reason(found: Measurement, test: str) -> str:
        return re.sub(r"\S*[\d/\\]\S*", "", found.messages.get(test, "").partition("\n")[0])

    if not measuring.item_can_regress(before):
        return bool(now.failing()) or not measuring.item_can_regress(now)
    both = set(before.failing()).intersection(now.failing())
    return any(reason(before, test) != reason(now, test) for test in both)


if __name__ == "__main__":
    pickle.load(sys.stdin.buffer).work_in_background()
