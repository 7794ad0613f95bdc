"""Find what the work does to the files that decide what the tests show."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from delegation import runners
from delegation.runners import SETUP, SNAPSHOT, TEST, embedded
from delegation.scorecard import patterns
from delegation.scorecard.card import CommandItem
from delegation.scorecard.locked_card import LOCK, LockedCard
from delegation.trees.object_store import Change, Entry, ObjectStore

# The card, its lock and its designs; and examples in docs, which may be run as tests.
CARD, EXAMPLES = "card", "examples"

# A card that lists one of these protects only what it says about tests.
_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml")
# These start the tests only in some projects, and then the card lists them.
_STARTERS = ("Makefile", "tox.ini")
_DOCUMENTS = (".md", ".rst")
_DEFINED_NAME = re.compile(r"""\b(?:def |fn |func |class |(?:it|test)\(["'])(\w+)""")


class ProtectedEdit(NamedTuple):
    """A change to a protected file, or to the protected part of one."""

    path: str
    role: str
    before: str
    after: str
    is_new: bool
    # The file as the work has it, but with its protected part as it was.
    undone: Entry | None
    # The user has accepted it with `--allow`.
    is_allowed: bool = False

    @property
    def only_adds(self) -> bool:
        """Say whether every line that was there still is, in the same order."""
        remaining = iter(self.after.splitlines())
        is_text = "\0" not in self.before
        return is_text and all(
            line in remaining for line in self.before.splitlines() if line.strip()
        )

    @property
    def needs_review(self) -> bool:
        if self.is_allowed or (self.is_new and self.role not in (CARD, SETUP)):
            return False
        return self.role in (CARD, SETUP, SNAPSHOT) or not self.only_adds

    def bears_on(self, test: str) -> bool:
        """Say whether a test of this name seems to have been in what was edited."""
        stem = posixpath.splitext(posixpath.basename(self.path))[0]
        if re.search(rf"(?<![\w-]){re.escape(stem)}(?![\w-])", test):
            return True
        title = re.split(r"[\[/]", re.split(r"::| > ", test)[-1])[0].strip()
        return self.role != EXAMPLES and len(title) > 2 and title in self.before


class ProtectedEditFinder:
    def __init__(self, store: ObjectStore, locked: LockedCard, allowed: Sequence[str]) -> None:
        self._store, self._locked, self._allowed = store, locked, allowed
        self._contents: dict[str, bytes] = {}
        # The usual files of test runners matter wherever a command may start one.
        has_command = any(isinstance(item, CommandItem) for item in locked.items())
        self._runs_tests = has_command or not locked.source

    def role_of(self, path: str) -> str:
        """Return the role of a file that is protected whole, or nothing."""
        if self._locked.is_part_of_card(path):
            return CARD
        name = posixpath.basename(path)
        is_listed = patterns.matches(self._locked.card.protect, path)
        is_known = is_listed or (self._runs_tests and not name.endswith(_DOCUMENTS))
        if is_known and (role := runners.role_of(path)):
            return role
        if is_listed and name not in _MANIFESTS:
            return SETUP if name in _STARTERS else TEST
        return ""

    def edits(self, changes: list[Change]) -> list[ProtectedEdit]:
        """List what these changes do to protected files, and to protected parts of others."""
        changes = [change for change in changes if self._may_matter(change.path)]
        sides = (side for _, *both in changes for side in both if side)
        self._contents = self._store.contents({side.id for side in sides})
        return [
            edit._replace(is_allowed=patterns.names_any(self._allowed, change.path))
            for change in changes
            for edit in self._edits_of(change)
        ]

    def _may_matter(self, path: str) -> bool:
        has_parts = path.endswith(".py") or embedded.of(path)
        return bool(self.role_of(path) or (self._runs_tests and has_parts))

    def _text(self, entry: Entry | None) -> str:
        return self._contents[entry.id].decode("utf-8-sig", "surrogateescape") if entry else ""

    def _edits_of(self, change: Change) -> list[ProtectedEdit]:
        path, before, after = change
        old, new = self._text(before), self._text(after)
        if path == LOCK and self._locked.is_frozen_as(new):
            return []
        if role := self.role_of(path):
            return [ProtectedEdit(path, role, old, new, not before, before)]
        examples = [embedded.doctests_in(path, text) for text in (old, new)]
        found = [ProtectedEdit(path, EXAMPLES, examples[0], examples[1], not examples[0], after)]
        if embedding := embedded.of(path):
            found.append(self._part_edit(change, embedding, old, new))
        return [edit for edit in found if edit.before != edit.after]

    def _part_edit(
        self, change: Change, embedding: embedded.EmbeddedTests, old: str, new: str
    ) -> ProtectedEdit:
        path, before, after = change
        try:
            old_part, new_part = embedding.part(old), embedding.part(new)
            undone = after
            if after and old_part != new_part:
                text = embedding.with_old_part(new, old).encode(errors="surrogateescape")
                undone = (
                    Entry(after.mode, self._store.add_content(text)) if text or before else None
                )
            elif not after and embedding.role == SETUP:
                undone = before
        except ValueError, TypeError:
            # A manifest that cannot be read cannot be taken apart.
            return ProtectedEdit(path, SETUP, old, new, not before, before)
        return ProtectedEdit(path, embedding.role, old_part, new_part, not old_part, undone)


def names_something_new(command: str, edits: list[ProtectedEdit]) -> bool:
    """Say whether a command names a test, or a file of tests, that the edits add."""
    words = set(re.findall(r"[\w-]+", command))
    for edit in edits:
        old, new = (set(_DEFINED_NAME.findall(text)) for text in (edit.before, edit.after))
        stem = posixpath.basename(edit.path).partition(".")[0]
        added = {*(new - old), *(name.removeprefix("test_") for name in new - old)}
        names = {stem, *added} if edit.is_new else added
        if edit.role == TEST and names & words - {"test", "tests"}:
            return True
    return False
