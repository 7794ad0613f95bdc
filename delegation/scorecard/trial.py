"""Score the working tree where it is, or a change against its base, each in a clean tree."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from functools import cached_property

from delegation.errors import DelegationError
from delegation.scorecard import measuring, patterns
from delegation.scorecard import ruler as rulers
from delegation.scorecard.card import NAME, Item
from delegation.scorecard.results import Measurement, Result, UnmeasurableError
from delegation.scorecard.ruler import Ruler
from delegation.scorecard.site import Site, Watch
from delegation.trees import installing
from delegation.trees.dependencies import Dependencies
from delegation.trees.object_store import Change, ObjectStore
from delegation.trees.scratch import Scratch
from delegation.trees.snapshots import Snapshots
from delegation.trees.tree import Tree

_SETUP_SECONDS = 3600


def score_in_place(
    root: str, ruler: Ruler, items: list[Item], scratch: Scratch, watch: Watch
) -> Result:
    site = Site(root, dict(os.environ), scratch, watch)
    return Result(
        [
            measuring.judge(item, ruler, *measuring.measure(item, ruler.lock, [site]))
            for item in items
        ]
    )


def ruler_for(store: ObjectStore, base: str, changed: str, allowed: Sequence[str]) -> Ruler | None:
    """Load the base's card and lock, unless it has none or the change to one is allowed."""
    has_card = bool(store.read(base, NAME))

    def read(name: str) -> bytes:
        return store.read(base if has_card and not is_allowed(name, allowed) else changed, name)

    return rulers.load(read)


def is_allowed(path: str, allowed: Sequence[str]) -> bool:
    return patterns.matches([f"/{pattern.removeprefix('./')}" for pattern in allowed], path)


def _set_up(site: Site, command: str) -> None:
    """Run the card's `setup`. A failure leaves the site with a fault."""
    site.watch.tell("setup")
    site.begin()
    try:
        if code := site.run(command, _SETUP_SECONDS).code:
            site.fault = f"setup failed (exit {code})"
    except UnmeasurableError as error:
        site.fault = f"setup failed: {error}"


def _install(site: Site, tree: Tree, changes: list[Change]) -> bool:
    """Install what changed manifests ask for, and say if any did. A failure is the site's fault."""

    def run(folder: str, command: str) -> None:
        site.watch.tell("installing dependencies")
        site.begin()
        site.prepare(f"cd {shlex.quote(tree.at(folder))} && {command}", _SETUP_SECONDS)

    try:
        return installing.update(tree, changes, run)
    except (UnmeasurableError, DelegationError) as error:
        site.fault = f"installing its dependencies failed: {error}"
        return True


class Trial:
    """One base, against which any number of changes can be judged."""

    def __init__(
        self,
        snapshots: Snapshots,
        scratch: Scratch,
        base: str,
        ruler: Ruler,
        watch: Watch,
        allowed: Sequence[str] = (),
    ) -> None:
        self._snapshots, self.store, self.base, self.ruler = snapshots, snapshots.store, base, ruler
        self._scratch, self._watch, self._allowed = scratch, watch, allowed
        self._before: dict[str, Measurement] = {}
        # False where the user's history holds answers that whatever runs in a tree must not see.
        self.shares_history = True
        # The tree whose manifests the user's packages may follow, if that is not the base.
        self.installed_for = ""
        self.has_installed = False

    @cached_property
    def dependencies(self) -> Dependencies:
        card = self.ruler.card
        commands = [card.setup, *(item.run for item in card.items)]
        return Dependencies(self._snapshots, card.copy, commands, bool(card.setup))

    def split(self, changed: str, also: Sequence[str] = ()) -> tuple[list[Change], list[Change]]:
        """The changes that are measured, and those to the ruler's own files."""
        free: list[Change] = []
        protected: list[Change] = []
        for change in self.store.changes(self.base, changed):
            is_protected = self.ruler.protects(change.path) and not is_allowed(
                change.path, self._allowed
            )
            (protected if is_protected and change.path not in also else free).append(change)
        return free, protected

    def judge(
        self,
        changed: str,
        items: list[Item],
        against: str,
        checks: Sequence[Item] = (),
        also: Sequence[str] = (),
    ) -> Result:
        """`checks` are measured on the changed side alone, which `also` has these files."""
        free, protected = self.split(changed, also)
        measured = self.store.with_changes(self.base, free) if protected else changed
        unknown = [item for item in items if item.times == 1 and item.id not in self._before]
        takes_turns = any(item.times > 1 for item in items)
        earlier = [self.site(self.base, "before")] if unknown or takes_turns else []
        for item in unknown:
            (self._before[item.id],) = measuring.measure(item, self.ruler.lock, earlier)
        # Sides that take turns need a tree each. Otherwise one tree serves both in turn.
        after = self.site(measured, "after", number=int(takes_turns))
        judged = []
        for item in (*items, *checks):
            sites = [*earlier, after] if item.times > 1 else [after]
            *was, now = measuring.measure(item, self.ruler.lock, sites)
            before = was[0] if was else self._before.get(item.id)
            judged.append(measuring.judge(item, self.ruler, now, before))
        return Result(judged, against, [change.path for change in protected])

    def site(self, tree: str, side: str, number: int = 0) -> Site:
        """Make one of the measuring trees hold these files, ready to be measured."""
        clean = Tree(self._snapshots, f"measure-{number + 1}", self.dependencies)
        return self.prepare(clean, tree, f"{side}: ")

    def prepare(self, folder: Tree, tree: str, label: str) -> Site:
        """Check out these files, with their dependencies. `label` begins each progress message."""
        watch = self._watch._replace(tell=lambda what: self._watch.tell(label + what))
        watch.tell("making a clean tree")
        folder.check_out(tree, self.shares_history)
        site = Site(folder.path, folder.environment(), self._scratch, watch, folder.paths)
        if self.ruler.card.setup:
            _set_up(site, self.ruler.card.setup)
        elif tree != self.base:
            self.has_installed |= _install(site, folder, self.store.changes(self.base, tree))
        elif self.installed_for not in ("", tree):
            _install(site, folder, self.store.changes(self.installed_for, tree))
            # A base that cannot be measured would excuse anything, so the user's packages serve.
            if site.fault:
                folder.check_out(tree, self.shares_history)
                site.fault = ""
        return site
