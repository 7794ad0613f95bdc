"""Every check, in the order in which `doctor` shows them."""

from collections.abc import Iterator

from delegation.doctor import claude_setup, environment_checks, gate, left_out, rate_checks
from delegation.doctor.fresh_read import FreshRead
from delegation.doctor.result import Check
from delegation.ingest.update import Update
from delegation.queries.rate import Selection


def run(updated: Update, selection: Selection, fresh: FreshRead) -> Iterator[Check]:
    ledger = updated.ledger
    yield from rate_checks.check_both_sides_have_lines(ledger, selection)
    with ledger.store.file_attached():
        yield fresh.check(ledger.store)
    yield rate_checks.check_format_drift(ledger, selection)
    yield from left_out.checks(ledger, selection)
    yield from rate_checks.check_calls_lost_to_bugs(ledger, selection)
    yield rate_checks.list_client_versions(ledger)
    yield rate_checks.check_hook_counts_match(ledger)
    yield rate_checks.check_cached_report_speed(updated)
    yield environment_checks.check_history(updated)
    yield environment_checks.check_log_folders(ledger.settings)
    yield from environment_checks.check_unreadable_logs(updated.scan)
    yield from gate.checks()
    yield environment_checks.check_watcher()
    yield claude_setup.check_log_retention(ledger.settings["gate"]["days"])
    yield environment_checks.check_stalled_runs()
    yield environment_checks.check_recent_faults()
