"""For the Stop hook: judge what an agent did to the tree in one turn."""

import os
import time
import zlib

import msgspec

from delegation.config import paths
from delegation.scorecard import report, scores, trust
from delegation.scorecard.card import Estimate
from delegation.scorecard.site import Watch
from delegation.scorecard.trial import Trial, ruler_for
from delegation.system import files
from delegation.trees.checkout import Checkout
from delegation.trees.scratch import Scratch, remove_folder

MAX_RETURNS = 3
_KEEP_SECONDS = 2 * 86400


class _State(msgspec.Struct):
    base: str = ""
    # Whether work since then has yet to be judged.
    is_open: bool = False
    returns: int = 0


class Turn:
    def __init__(self, root: str, session: str) -> None:
        self._folder = paths.cache("turns", f"{zlib.crc32(ascii((root, session)).encode()):08x}")
        self._file = os.path.join(self._folder, "state")
        self._checkout = Checkout(root, os.path.join(self._folder, "objects"))
        self._state = msgspec.convert(files.read_cached(self._file) or {}, _State)

    def _save(self, state: _State) -> bool:
        return files.write_cached(self._file, msgspec.to_builtins(state))

    def begin(self) -> None:
        """What the user has changed up to now is not the agent's doing."""
        for folder in files.matching(paths.cache("turns"), ["*"]):
            if time.time() - files.modified(folder) > _KEEP_SECONDS and folder != self._folder:
                remove_folder(folder)
        if not self._state.is_open:
            self._save(_State(self._checkout.snapshot(), is_open=True))

    def end(self) -> str:
        """The report with which to send the agent back, or nothing."""
        checkout, state = self._checkout, self._state
        now, head = checkout.snapshot(), checkout.commit()
        base = state.base or (checkout.tree_of(head) if head else now)
        failures = (
            self._regressions(base, now) if base != now and state.returns < MAX_RETURNS else ""
        )
        # A return that cannot be counted could repeat without end.
        if failures and self._save(_State(base, True, state.returns + 1)):
            again = f"Mend it, or say why it cannot be ({state.returns + 1} of {MAX_RETURNS})."
            return f"Your changes made the scorecard worse. {again}\n{failures}"
        self._save(_State(now))
        return ""

    def _regressions(self, base: str, now: str) -> str:
        checkout = self._checkout
        ruler = ruler_for(checkout, base, now, ())
        if not ruler or not trust.is_trusted(checkout.root, ruler.source):
            return ""
        # To be sent back over an estimate would be to hear its score, and to guess again.
        items = [item for item in ruler.items() if not isinstance(item, Estimate)]
        with Scratch() as scratch:
            result = Trial(checkout, scratch, base, ruler, Watch()).judge(now, items, "this turn")
        scores.record(checkout.root, scores.revision_of(checkout.root), result)
        return report.details(result, result.faults) if result.faults else ""
