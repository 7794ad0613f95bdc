"""Notice changes to the user's checkout while a delegate works in a tree."""

from collections.abc import Iterable

from delegation.errors import DelegationError
from delegation.trees import generated
from delegation.trees.file_index import signature, statuses_of
from delegation.trees.recorder import CheckoutRecorder


class CheckoutState:
    def __init__(self, recorder: CheckoutRecorder, ignored: Iterable[str]) -> None:
        """Note the latest recording, and the single ignored files, such as `.env`."""
        self._recorder, self._entries = recorder, recorder.entries
        self._ignored = self._signatures(ignored)

    def _signatures(self, paths: Iterable[str]) -> dict[str, int]:
        statuses = statuses_of(self._recorder.checkout.root, paths)
        paths = (path for path in statuses if not generated.may_be_build_output(path))
        return {path: signature(statuses[path]) for path in paths}

    def changed_paths(self) -> list[str]:
        """List the files that have changed since. A checkout that cannot be read has none."""
        try:
            self._recorder.read_files()
            ignored = self._signatures(self._recorder.list_ignored())
        except OSError, DelegationError:
            return []
        before, now = {**self._entries, **self._ignored}, {**self._recorder.entries, **ignored}
        return sorted(path for path in {*before, *now} if before.get(path) != now.get(path))
