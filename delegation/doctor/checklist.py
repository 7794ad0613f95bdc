"""Every check, in the order in which `doctor` shows them."""

from collections.abc import Iterator

from delegation.doctor import claude_setup, gate, left_out, numbers, surroundings
from delegation.doctor.fresh_read import FreshRead
from delegation.doctor.result import Check
from delegation.ingest.update import Update
from delegation.queries.rate import Selection


def run(updated: Update, selection: Selection, fresh: FreshRead) -> Iterator[Check]:
    ledger = updated.ledger
    yield from numbers.sides(ledger, selection)
    with ledger.store.file_attached():
        yield fresh.check(ledger.store)
    yield numbers.format_drift(ledger, selection)
    yield from left_out.checks(ledger, selection)
    yield from numbers.lost_calls(ledger, selection)
    yield numbers.client_versions(ledger)
    yield numbers.hook_agreement(ledger)
    yield numbers.second_run(updated)
    yield surroundings.history(updated)
    yield surroundings.log_folders(ledger.settings)
    yield from surroundings.unreadable(updated.scan)
    yield from gate.checks()
    yield surroundings.watcher()
    yield claude_setup.retention(ledger.settings["gate"]["days"])
    yield surroundings.stalled_runs()
    yield surroundings.recent_faults()
