"""The card with its lock. Items can be added, and none redefined, loosened or dropped."""

import copy
import os
from collections.abc import Callable, Sequence

import msgspec
from msgspec import Struct

from delegation.errors import UsageError
from delegation.phrases import suggestion
from delegation.scorecard import card, held_out_answers, patterns
from delegation.scorecard.card import Card, Item, PredictionItem
from delegation.system import files

LOCK = "scorecard.lock"
_SCHEMA = 1


class Waiver(Struct, omit_defaults=True):
    why: str
    value: float | None = None
    # The tests, or other parts, that failed then.
    failing: list[str] = []


class CardLock(Struct, omit_defaults=True):
    schema: int
    protect: list[str] = []
    items: dict[str, dict[str, object]] = {}
    waived: dict[str, Waiver] = {}
    # The reason for each.
    retired: dict[str, str] = {}
    # For each design item, the digest of each shot that became its reference.
    approved: dict[str, dict[str, str]] = {}
    # The digest of each set of held-out answers.
    held_out: dict[str, str] = {}


def definition(item: Item) -> dict[str, object]:
    fields: dict[str, object] = msgspec.json.decode(msgspec.json.encode(item))
    fields["timeout"] = item.seconds
    return {key: value for key, value in fields.items() if key not in ("id", "why")}


class LockedCard(Struct):
    card: Card
    lock: CardLock = msgspec.field(default_factory=lambda: CardLock(_SCHEMA))
    # The card's own bytes. Empty where there is no card, and only checks judge.
    source: bytes = b""

    def items(self, only: Sequence[str] = ()) -> list[Item]:
        """List the items in force. Raises UsageError if one that is asked for is not."""
        active = {item.id: item for item in self.card.items if item.id not in self.lock.retired}
        for name in only:
            if name not in active:
                fix = (
                    "it is retired" if name in self.lock.retired else suggestion(name, list(active))
                )
                raise UsageError(f"the card has no item {name!r}; {fix}")
        return [item for name, item in active.items() if name in only or not only]

    def is_part_of_card(self, path: str) -> bool:
        """Say whether a file is the card, its lock or an item's reference."""
        guarded = [pattern for item in self.items() for pattern in item.guarded_paths()]
        return path in (card.NAME, LOCK) or patterns.matches(guarded, path)

    def check_lock(self) -> None:
        now = {item.id: definition(item) for item in self.card.items}
        for name, frozen in self.lock.items.items():
            where = f"{card.NAME}: item {name!r}"
            if name in self.lock.retired:
                continue
            if name not in now:
                fix = f"put it back, or run `delegation score retire {name} --why TEXT`"
                raise UsageError(f"{where}: it is frozen, and missing; {fix}")
            for key in sorted(now[name].keys() | frozen.keys()):
                if now[name].get(key) != frozen.get(key):
                    was = (
                        f"as {msgspec.json.encode(frozen[key]).decode()}"
                        if key in frozen
                        else "unset"
                    )
                    fix = "put that back, and add a new item for the new definition"
                    raise UsageError(f"{where}: {key}: it is frozen {was}; {fix}")
        for pattern in self.card.protect if self.lock.protect else ():
            if pattern.startswith("!") and pattern not in self.lock.protect:
                raise UsageError(
                    f"{card.NAME}: protect: {pattern!r} narrows a frozen list; remove it"
                )
        for pattern in (pattern for pattern in self.lock.protect if not pattern.startswith("!")):
            # As a path, a wildcard stands for a folder and a name that nothing narrower matches.
            widest = pattern.lstrip("/").replace("**", "\0/\0").replace("*", "\0")
            if pattern not in self.card.protect and not patterns.matches(self.card.protect, widest):
                raise UsageError(f"{card.NAME}: protect: {pattern!r} is frozen; put it back")

    def freeze(self) -> list[str]:
        """Add the card's new items to the lock, and return their ids."""
        new = [item for item in self.card.items if item.id not in self.lock.items]
        self.lock.items |= {item.id: definition(item) for item in new}
        self.lock.protect = list(dict.fromkeys((*self.lock.protect, *self.card.protect)))
        for item in self.card.items:
            if isinstance(item, PredictionItem) and (
                digest := held_out_answers.digest(item.held_out)
            ):
                self.lock.held_out.setdefault(item.held_out, digest)
        return [item.id for item in new]

    def is_frozen_as(self, lock: str) -> bool:
        """Say whether a lock's text is just what `freeze` would make of this card and its lock."""
        frozen = copy.deepcopy(self)
        frozen.freeze()
        try:
            return msgspec.json.decode(lock, type=CardLock) == frozen.lock
        except msgspec.DecodeError, UnicodeError:
            return False

    def save_lock(self, root: str) -> None:
        content = msgspec.json.format(msgspec.json.encode(self.lock), indent=2) + b"\n"
        path = os.path.join(root, LOCK)
        files.replace(path, content)
        os.chmod(path, os.stat(os.path.join(root, card.NAME)).st_mode & 0o666)


def load(read: Callable[[str], bytes], checked: bool = True) -> LockedCard | None:
    """Load a card and its lock, or None if there is neither. `read` gives a file at the root."""
    source, lock_text = read(card.NAME), read(LOCK)
    if not source:
        if lock_text:
            raise UsageError(f"{card.NAME} is missing or empty, and {LOCK} is there; put it back")
        return None
    locked = LockedCard(card.parse(source), source=source)
    try:
        if lock_text:
            locked.lock = msgspec.json.decode(lock_text.decode("utf-8-sig"), type=CardLock)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{LOCK} is damaged ({error}); restore it from Git") from None
    if locked.lock.schema > _SCHEMA:
        raise UsageError(f"{LOCK} was written by a newer delegation; upgrade this one")
    if checked:
        locked.check_lock()
    return locked


def in_folder(root: str, checked: bool = True) -> LockedCard | None:
    return load(lambda name: files.read(os.path.join(root, name)), checked)


def require_card(locked: LockedCard | None, root: str) -> LockedCard:
    if not locked:
        raise UsageError(f"{root} has no {card.NAME}; `delegation score init` writes one")
    return locked


def require_verifiable(
    locked: LockedCard | None, checks: Sequence[str], goals: Sequence[str]
) -> LockedCard:
    """Return the card that a run is judged by. Raises UsageError if it cannot be judged."""
    if not locked and (goals or not checks):
        fix = "run `delegation score init`, or give --check"
        raise UsageError(f"there is no {card.NAME} to verify by; {fix}")
    locked = locked or LockedCard(Card())
    locked.items(goals)
    return locked
