"""Work on another thread. `concurrent.futures` takes as long to import as that saves."""

from __future__ import annotations

import threading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Aside:
    """Starts at once."""

    def __init__(self, work: Callable[[], object]) -> None:
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, args=[work], daemon=True)
        self._thread.start()

    def _run(self, work: Callable[[], object]) -> None:
        try:
            work()
        except Exception as error:
            self._error = error

    def wait(self) -> None:
        """Raises what the work raised, once."""
        self._thread.join()
        error, self._error = self._error, None
        if error:
            raise error
