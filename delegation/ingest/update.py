"""Bring the history up to date, ask it a question, and leave a current snapshot behind."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from delegation import faults
from delegation.agents import registry as agents
from delegation.agents.listing import Listing
from delegation.cache import fingerprint as basis
from delegation.cache import snapshot
from delegation.config import paths
from delegation.config.settings import definition
from delegation.errors import DelegationError
from delegation.gate import state as gate
from delegation.ingest.scan import Progress, Scan
from delegation.queries.window import Zone
from delegation.system.lock import Lock

if TYPE_CHECKING:
    from delegation.cache.fingerprint import Fingerprint
    from delegation.cache.snapshot import Figures
    from delegation.config.schema import Settings
    from delegation.queries.ledger import Ledger

T = TypeVar("T")

# Long enough to wait out another process's first scan.
_LOCK_SECONDS = 900


class Outcome(NamedTuple, Generic[T]):
    answer: T
    scan: dict[str, Any]
    notes: list[str]
    # What the answer depends on, or None if it must not be reused.
    basis: Fingerprint | None


def history_lock() -> Lock:
    return Lock(paths.data("history.lock"), _LOCK_SECONDS)


def ask(
    question: Callable[[Ledger], T],
    *,
    tokens: bool = False,
    progress: Progress | None = None,
    parallel: bool = True,
    frugal: bool = False,
    holds_history: bool = False,
) -> Outcome[T]:
    """Refresh, then put `question` to the ledger.

    By then the history is let go, so a slow question holds up no one. One that needs the
    history's own tables passes `holds_history`.
    """
    early, late = (question, None) if holds_history else (None, question)
    session = _Session(tokens, progress, parallel, frugal, early)
    with session.opened:
        with ExitStack() as held:
            try:
                held.enter_context(history_lock())
                ledger, outcome = session.run()
            except DelegationError:
                raise
            except Exception as error:
                ledger, outcome = session.recover(error)
        return outcome._replace(answer=late(ledger)) if late else outcome


def refresh(frugal: bool = False) -> None:
    """Make the snapshot current, doing nothing if it is."""
    latest = snapshot.load()
    if latest and snapshot.is_current(latest):
        snapshot.confirm()
    elif notes := ask(lambda _: None, frugal=frugal).notes:
        faults.record("history", DelegationError(notes[0]))
    faults.clear(faults.REFRESH)


class _Session:
    def __init__(
        self,
        tokens: bool,
        progress: Progress | None,
        parallel: bool,
        frugal: bool,
        question: Callable[[Ledger], object] | None,
    ) -> None:
        self.opened = ExitStack()
        self._question = question
        # Taken before the settings are read for use, so that a change meanwhile shows as one.
        self._variables = agents.variables(agents.load_settings())
        self._setup = basis.setup(self._variables)
        self._settings: Settings = agents.load_settings()
        judged = self._settings["gate"]
        self._tokens = tokens or "tokens" in (judged["metric"], *judged["reference"])
        self._progress, self._parallel, self._frugal = progress, parallel, frugal
        self._notes: list[str] = []

    def run(self, saves: bool = True) -> tuple[Ledger, Outcome[Any]]:
        zone, roots = Zone(self._settings["timezone"]), agents.roots(self._settings)
        taken_at, day = time.time(), zone.span_of_today()
        listing = Listing(roots)
        scan = Scan(listing, self._tokens, self._parallel)
        self.opened.callback(scan.close)
        # Imported only now, while the workers read, and so that they carry none of it.
        from delegation.history.store import Store
        from delegation.queries import gate_figures as standing
        from delegation.queries.ledger import Ledger

        store = Store(in_memory=not saves, frugal=self._frugal)
        self.opened.callback(store.close)
        scan.run(store, self._progress, saves)
        ledger = Ledger(store, self._settings, self._tokens)
        figures = standing.figures(ledger)
        answer = self._question(ledger) if self._question else None
        store.detach()
        summary = scan.summary()
        if not saves:
            return ledger, Outcome(answer, summary, self._notes, None)
        computed_from: Fingerprint = {
            "setup": self._setup,
            "variables": self._variables,
            "roots": roots,
            "logs": listing.fingerprint(),
            "store": basis.store_signature(),
            "day": day,
        }
        if _hides_recent_work(listing, summary, standing.gate_window(ledger).starts):
            figures["obstacle"] = "some logs cannot be read; see `delegation doctor`"
        self._publish(computed_from, figures, taken_at, zone)
        reusable = not scan.errors and not self._notes
        return ledger, Outcome(answer, summary, self._notes, computed_from if reusable else None)

    def recover(self, error: Exception) -> tuple[Ledger, Outcome[Any]]:
        import duckdb

        from delegation.history import store

        self.opened.close()
        reason = getattr(error, "strerror", "") or str(error).partition("\n")[0]
        if store.is_damage(error):
            kept = store.set_aside()
            self._notes.append(
                f"the history was damaged, and is rebuilt from the logs. It is kept as {kept}"
            )
            return self.run()
        if isinstance(error, OSError) or store.is_unwritable(error):
            self._notes.append(f"the history in {paths.data()} cannot be saved: {reason}")
            return self.run(saves=False)
        if isinstance(error, duckdb.IOException):
            raise DelegationError(f"{paths.history_file()}: {reason}") from error
        raise error

    def _publish(
        self, computed_from: Fingerprint, figures: Figures, taken_at: float, zone: Zone
    ) -> None:
        from delegation.jobs import records

        signature = snapshot.jobs_signature()
        jobs = records.overview(figures["last_delegated"])
        figures["obstacle"] = figures["obstacle"] or jobs.obstacle
        offset = zone.moment(taken_at).utcoffset()
        try:
            gate.note_figures(definition(self._settings), figures["overall"]["rate"])
        except (OSError, DelegationError) as error:
            faults.record("gate", error)
        snapshot.save(
            {
                "release": basis.release(),
                "basis": computed_from,
                "taken_at": taken_at,
                "utc_offset": offset.total_seconds() if offset else 0,
                "settings": self._settings,
                "figures": figures,
                "jobs": signature,
                "running_jobs": jobs.running,
                "job_notice": jobs.notice,
            }
        )


def _hides_recent_work(listing: Listing, summary: dict[str, Any], window_starts: int) -> bool:
    """Whether an unreadable log, or folder, may hold lines of the gate's window."""
    logs = [listing.logs.get(entry["path"]) for entry in summary["unreadable"]]
    return any(log is None or log[1][1] // 1_000_000 >= window_starts for log in logs)
