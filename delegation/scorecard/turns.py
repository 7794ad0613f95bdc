"""For the Stop hook: judge what an agent did to the tree in one turn."""

import os
import time
import zlib

import msgspec

from delegation.cache import idle_trees
from delegation.config import paths
from delegation.scorecard import comparison, report, scores, trust
from delegation.scorecard.card import PredictionItem
from delegation.scorecard.clean_trees import CleanTrees
from delegation.scorecard.results import PASS, Result
from delegation.scorecard.workspace import Progress
from delegation.system import files
from delegation.system.lock import Lock
from delegation.trees.checkout import Checkout
from delegation.trees.recorder import CheckoutRecorder
from delegation.trees.scratch import Scratch

MAX_RETURNS = 3
_KEEP_SECONDS = 14 * 86400
_SESSION_SECONDS = 2 * 86400


class _State(msgspec.Struct):
    base: str = ""
    # Whether work since then has yet to be judged.
    is_open: bool = False
    returns: int = 0


class TurnFeedback(msgspec.Struct):
    # The report with which to send the agent back.
    for_agent: str = ""
    # A verdict that is not the agent's to mend, such as a change to tests that needs a review.
    for_user: str = ""


def _short_name(text: str) -> str:
    return f"{zlib.crc32(ascii(text).encode()):08x}"


def _load(file: str) -> _State:
    return msgspec.convert(files.read_cached(file) or {}, _State)


class Turn:
    def __init__(self, root: str, session: str) -> None:
        # A checkout's sessions share their recordings, so that each costs only what has changed.
        self._folder = paths.cache("turns", _short_name(root))
        self._file = os.path.join(self._folder, f"{_short_name(session)}.session")
        self._checkout, self._state = Checkout(root), _load(self._file)
        self._lock = Lock(os.path.join(self._folder, "lock"), timeout=30)

    def _save(self, state: _State) -> bool:
        return files.write_cached(self._file, msgspec.to_builtins(state))

    def begin(self) -> None:
        """Note the files as they are, since what the user has changed is not the agent's doing."""
        if self._state.is_open:
            return
        with self._lock:
            recorder = CheckoutRecorder(self._checkout, self._folder)
            self._save(_State(recorder.record(), is_open=True))
            self._remove_old()
            sessions = files.matching(self._folder, ["*.session"])
            recorder.prune_if_grown(filter(None, (_load(file).base for file in sessions)))

    def _remove_old(self) -> None:
        for folder, pattern, seconds in (
            (self._folder, "*.session", _SESSION_SECONDS),
            (paths.cache("turns"), "*", _KEEP_SECONDS),
        ):
            found = files.matching(folder, [pattern])
            files.remove_paths([p for p in found if time.time() - files.modified(p) > seconds])

    def end(self) -> TurnFeedback:
        """Judge the turn's work, if it has changed anything and the card is trusted."""
        state = self._state
        with self._lock:
            recorder = CheckoutRecorder(self._checkout, self._folder)
            now, head = recorder.record(), self._checkout.commit()
            base = state.base or (recorder.of_commit(head, now) if head else now)
        is_due = base != now and state.returns < MAX_RETURNS
        result = self._judge(recorder, base, now) if is_due else None
        # A return that cannot be counted could repeat without end.
        if result and result.faults and self._save(_State(base, True, state.returns + 1)):
            again = f"Mend it, or say why it cannot be ({state.returns + 1} of {MAX_RETURNS})."
            lead = f"Your changes made the scorecard worse. {again}"
            failures = report.describe_failures(result.faults)
            return TurnFeedback(f"{lead}\nVerdict: {report.outcome(result)}\n{failures}")
        self._save(_State(now))
        if not result or result.verdict == PASS:
            return TurnFeedback()
        lines = [f"Scorecard verdict: {report.outcome(result)}", *report.reasons(result)]
        text = "\n".join([*lines, result.changed_lines])
        return TurnFeedback(for_user=report.strip_controls(text))

    def _judge(self, noted: CheckoutRecorder, base: str, now: str) -> Result | None:
        root = self._checkout.root
        locked, allowed = comparison.card_to_judge_by(noted.store, base, now, ())
        if not locked or not trust.is_trusted(root, locked.source):
            return None
        # To be sent back over an estimate would be to hear its score, and to guess again.
        if not (items := [item for item in locked.items() if not isinstance(item, PredictionItem)]):
            return None
        with Scratch() as scratch:
            recorder = scratch.claim_trees(self._checkout)
            now, entries = recorder.record(), noted.store.entries(base)
            recorder.prune_if_grown([now])
            recorder.store.copy_from(noted.store.folder, (e.id for e in entries.values()))
            trees = CleanTrees(recorder, scratch, locked.card, recorder.store.write_tree(entries))
            trees.installed_for = now
            judging = comparison.Comparison(trees, locked, items, Progress(), allowed)
            result = judging.judge(now, "this turn")
        idle_trees.trim()
        scores.record(root, scores.revision_of(root), result)
        return result
