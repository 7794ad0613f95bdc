"""`doctor`'s check of the history against every log, read with no cache."""

from delegation import agents
from delegation.agents.listing import Listing
from delegation.agents.position import Position
from delegation.cache import positions
from delegation.config import settings
from delegation.doctor.result import FAIL, PASS, Check
from delegation.history import audit
from delegation.history.store import Store
from delegation.ingest.reading import ParallelReader, ReadTask, packs_of
from delegation.phrases import plural, storable


class FreshRead:
    """A read of every log, which starts at once and goes on while the history is checked."""

    def __init__(self) -> None:
        self._listing = Listing(agents.roots(settings.load()["logs"]))
        logs = self._listing.logs.values()
        tasks = [ReadTask(log.agent, log.path, Position.start_of(log), False) for log in logs]
        self._reading = ParallelReader(tasks, parallel=True)

    def close(self) -> None:
        self._reading.close()

    def check(self, store: Store) -> Check:
        """Compare each call with the history, which must be held."""
        packs = packs_of(self._reading, only=audit.TABLES)
        self.close()
        read, wrong = audit.compare(store, packs, self._moving())
        if wrong:
            step = "Run `delegation cache clear`, which makes the next report read every log again."
            detail = f"{wrong:,} of {plural(read, 'call')} differ from the history"
            return Check("fresh read", FAIL, detail, step)
        logs = plural(len(self._listing.logs), "log")
        return Check("fresh read", PASS, f"{plural(read, 'call')} in {logs} match the history")

    def _moving(self) -> list[str]:
        """List the logs that were not the same for this read as for the history's."""
        now = Listing(self._listing.roots)
        known = positions.load().of(now)
        changed = {log.path for log in known.changed} - known.never_read
        return [
            storable(path)
            for path, before in self._listing.logs.items()
            if path in changed
            or path not in now.logs
            or before.signature != now.logs[path].signature
        ]
