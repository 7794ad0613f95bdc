"""Score the working tree where it is, or a change against its base, each in a clean tree."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property

from delegation.scorecard import measuring, patterns
from delegation.scorecard import ruler as rulers
from delegation.scorecard.card import NAME, Item
from delegation.scorecard.results import Measurement, Result, UnmeasurableError
from delegation.scorecard.ruler import Ruler
from delegation.scorecard.site import Site, Watch
from delegation.trees.checkout import Change, Checkout
from delegation.trees.dependencies import Dependencies
from delegation.trees.scratch import Scratch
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


def ruler_for(checkout: Checkout, base: str, changed: str, allowed: Sequence[str]) -> Ruler | None:
    """The base's card and lock, unless it has none or the change to one is allowed."""
    has_card = bool(checkout.read(base, NAME))

    def read(name: str) -> bytes:
        return checkout.read(base if has_card and not is_allowed(name, allowed) else changed, name)

    return rulers.load(read)


def is_allowed(path: str, allowed: Sequence[str]) -> bool:
    return patterns.matches([f"/{pattern.removeprefix('./')}" for pattern in allowed], path)


def set_up(site: Site, command: str) -> None:
    """A failure leaves the site with a fault."""
    if not command:
        return
    site.watch.tell("setup")
    site.begin()
    try:
        if code := site.run(command, _SETUP_SECONDS).code:
            site.fault = f"setup failed (exit {code})"
    except UnmeasurableError as error:
        site.fault = f"setup failed: {error}"


class Trial:
    """One base, against which any number of changes can be judged."""

    def __init__(
        self,
        checkout: Checkout,
        scratch: Scratch,
        base: str,
        ruler: Ruler,
        watch: Watch,
        allowed: Sequence[str] = (),
    ) -> None:
        self.checkout, self.base, self.ruler = checkout, base, ruler
        self._scratch, self._watch, self._allowed = scratch, watch, allowed
        self._trees: list[Tree] = []
        self._before: dict[str, Measurement] = {}
        self._sides = 0

    @cached_property
    def dependencies(self) -> Dependencies:
        return Dependencies(self.checkout, self.ruler.card.copy, bool(self.ruler.card.setup))

    def split(self, changed: str, also: Sequence[str] = ()) -> tuple[list[Change], list[Change]]:
        """The changes that are measured, and those to the ruler's own files."""
        free: list[Change] = []
        protected: list[Change] = []
        for change in self.checkout.changes(self.base, changed):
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
        measured = self.checkout.with_changes(self.base, free) if protected else changed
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

    def take_over(self, tree: Tree) -> None:
        """One that is no longer needed is made clean sooner than a new one is made."""
        tree.give_up()
        self._trees.append(tree)

    def site(self, tree: str, side: str, number: int = 0) -> Site:
        while len(self._trees) <= number:
            self._trees.append(Tree(self.checkout, self._scratch, self.dependencies))
        self._sides += 1
        watch = self._watch._replace(tell=lambda what: self._watch.tell(f"{side}: {what}"))
        watch.tell("making a clean tree")
        (clean := self._trees[number]).set_to(tree, f"{side}-{self._sides}")
        site = Site(clean.path, clean.environment(), self._scratch, watch)
        set_up(site, self.ruler.card.setup)
        return site
