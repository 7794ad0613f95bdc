"""`doctor`'s checks on the logs and the processes around the number."""

import os
import time
from collections import Counter
from collections.abc import Iterator

from delegation import agents, faults
from delegation.agents.listing import Listing
from delegation.config import paths
from delegation.config.settings import Settings
from delegation.doctor.result import FAIL, PASS, WARN, Check
from delegation.history import commit_marker
from delegation.ingest.summary import ScanSummary
from delegation.ingest.update import Update
from delegation.install import service
from delegation.jobs import records, stuck_delegates
from delegation.phrases import duration, plural
from delegation.queries import history_status
from delegation.system import files
from delegation.watcher import control

_STALLED_SECONDS = 600


def check_history(updated: Update) -> Check:
    """Check the history and its backup, after an update that verified them."""
    kept = history_status.overview(updated.ledger, commit_marker.load())
    if not kept.backed_up and updated.notes:
        return Check(
            "history", FAIL, updated.notes[-1], f"Make room in {paths.data()}, or allow writing."
        )
    if kept.recovery:
        step = "Run `delegation history`, which shows what is kept and clears this notice."
        return Check("history", WARN, kept.recovery, step)
    return Check("history", PASS, f"{plural(kept.lines, 'line')}, verified and backed up")


def check_log_folders(settings: Settings) -> Check:
    found = Counter(log.agent for log in Listing(agents.roots(settings["logs"])).logs.values())
    detail = "; ".join(
        f"{agent.name}: {plural(found[agent.name], 'log')} in "
        + ", ".join(_shown(agents.homes(agent, settings["logs"])))
        for agent in agents.every()
        if found[agent.name] or agent.name in agents.USUAL
    )
    has_supervisor = any(agents.get(name).supervises for name in found)
    if has_supervisor and len(found) > 1:
        return Check("log folders", PASS, detail)
    step = (
        f"Set {agents.describe_home_variables()}, or list the folders under [logs] in the settings."
    )
    return Check("log folders", WARN if has_supervisor else FAIL, detail, step)


def _shown(homes: list[str]) -> list[str]:
    return [home for home in homes if os.path.exists(home)] or homes


def check_unreadable_logs(scan: ScanSummary) -> Iterator[Check]:
    if scan.bad_lines:
        detail = f"{scan.bad_lines:,} skipped, as in {scan.bad_files[0].path}"
        yield Check("bad lines", WARN, detail, "A few come from crashes. Please report many.")
    else:
        yield Check("bad lines", PASS, "none")
    if scan.unreadable:
        detail = "; ".join(f"{log.path}: {log.reason}" for log in scan.unreadable[:3])
        yield Check("unreadable logs", FAIL, detail, "Make them readable, or move them away.")


def check_watcher() -> Check:
    if now := control.status():
        return Check("watcher", PASS, f"running (pid {now.pid}, by {now.mode})")
    if os.path.exists(service.service_file()) or os.path.exists(control.status_file()):
        return Check(
            "watcher", WARN, "it should be running, and is not", "Run `delegation watch start`."
        )
    return Check("watcher", PASS, "not running; the hooks refresh on demand")


def check_stalled_runs() -> Check:
    stuck = [
        f"run {job.id} is {job.status}" for job in records.every() if records.needs_attention(job)
    ]
    stuck += [
        f"`{stray.command}` pid {stray.pid} shows no progress"
        for stray in stuck_delegates.find(_STALLED_SECONDS)
    ]
    if stuck:
        return Check("stalled runs", WARN, "; ".join(stuck), "See `delegation jobs`.")
    return Check("stalled runs", PASS, "none")


def check_recent_faults() -> Check:
    if (age := time.time() - files.modified(faults.log_file())) < 86400:
        return Check(
            "faults", WARN, f"one was logged {duration(age)} ago", f"See {faults.log_file()}"
        )
    return Check("faults", PASS, "none in the last day")
