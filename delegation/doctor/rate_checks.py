"""`doctor`'s checks on the number itself."""

import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator

import orjson

from delegation.cache import clearing
from delegation.doctor.result import FAIL, PASS, WARN, Check
from delegation.hook.claude import CLAUDE
from delegation.ingest import tracing
from delegation.ingest.update import Update
from delegation.phrases import percent, plural
from delegation.queries import calls, drift
from delegation.queries.ledger import Ledger
from delegation.queries.rate import Selection
from delegation.queries.window import Window
from delegation.system import detached

_SECOND_RUN_SECONDS = 1.0
_SECONDS_PER_LOG = 0.0001
_RECENT_CALLS = 200
_REPORT_IT = "Please report this, with the client's version."


def check_both_sides_have_lines(ledger: Ledger, selection: Selection) -> Iterator[Check]:
    now = ledger.totals(selection)
    ever = ledger.totals(Selection(Window(None, None, selection.window.zone)))
    counts = f"{now.delegate:,} delegate and {now.supervisor:,} supervisor lines"
    if now.delegate and now.supervisor:
        yield Check("both sides", PASS, f"{counts} in the window")
    else:
        step = "The checks below show where logs are looked for, and what is left out."
        never = not (ever.delegate and ever.supervisor)
        yield Check("both sides", FAIL if never else WARN, f"{counts} in the window", step)
    rate = ever.rate if now.rate is None else now.rate
    if rate is not None and 0.005 < rate < 0.995:
        yield Check("rate not stuck", PASS, percent(rate))
    else:
        step = "If that is not how you work, `delegation report --by agent` shows what is missing."
        stuck = ever.rate in (0, 1)
        yield Check("rate not stuck", FAIL if stuck else WARN, f"the rate is {percent(rate)}", step)


def check_cached_report_speed(first: Update) -> Check:
    """Time a whole process, as a user would."""
    if not first.saved_positions:
        detail = "read positions cannot be saved, so every run reads the logs again"
        return Check("second run", FAIL, detail, "Make the cache writable (`delegation cache`).")
    budget = _SECOND_RUN_SECONDS + first.scan.files * _SECONDS_PER_LOG
    clearing.drop_answers()
    began = time.perf_counter()
    command = detached.python_command("delegation", "report", "--json")
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    took = time.perf_counter() - began
    if done.returncode:
        return Check("second run", FAIL, "`delegation report` failed", "Run it to see why.")
    bytes_read = orjson.loads(done.stdout)["scan"]["bytes_read"]
    detail = f"{took:.2f} s of a {budget:.1f} s budget, {bytes_read:,} bytes of logs read"
    if took > budget:
        return Check("second run", WARN, detail, "Try again when the machine is idle.")
    return Check("second run", PASS, detail)


def check_hook_counts_match(ledger: Ledger) -> Check:
    """Give the real hook process recent calls, and compare its counts with the history's."""
    agent = CLAUDE.agent
    by_log: dict[str, dict[str, int]] = defaultdict(dict)
    for log, call_id, lines in calls.latest(ledger, agent, _RECENT_CALLS):
        by_log[log][call_id] = lines
    inputs, expected = [], []
    for log, counts in by_log.items():
        for call_id, call in tracing.read_calls(agent, log, set(counts)).items():
            inputs.append({"tool_name": call.tool, "tool_input": call.fields, "cwd": call.cwd})
            expected.append(counts[call_id])
    if not inputs:
        step = "Run this again after a session."
        return Check("hook agrees", WARN, "no supervisor's call to try", step)
    command = detached.python_command("delegation.hook", "measure")
    done = subprocess.run(command, input=orjson.dumps({"calls": inputs}), capture_output=True)
    measured = orjson.loads(done.stdout)["lines"] if done.stdout else [None] * len(inputs)
    if wrong := sum(got != lines for got, lines in zip(measured, expected, strict=True)):
        detail = f"the hook and the meter differ on {wrong:,} of {plural(len(inputs), 'call')}"
        return Check("hook agrees", FAIL, detail, "Run `delegation gate disarm`. " + _REPORT_IT)
    detail = f"same count as the meter on {plural(len(inputs), 'recent call')}"
    return Check("hook agrees", PASS, detail)


def list_client_versions(ledger: Ledger) -> Check:
    seen = [
        f"{agent} {latest}" + (f" and {count - 1} more" if count > 1 else "")
        for agent, latest, count in drift.client_versions(ledger)
    ]
    return Check("client versions", PASS, "; ".join(seen) or "none logged")


def check_format_drift(ledger: Ledger, selection: Selection) -> Check:
    signs = drift.signs(ledger, selection.window.starts)
    if not signs:
        return Check("format drift", PASS, "no unknown writing tool, and no write without lines")
    status = FAIL if any(sign.zeroes_side for sign in signs) else WARN
    step = "Upgrade delegation; it reads the logs again when its counting changes. " + _REPORT_IT
    return Check("format drift", status, "; ".join(map(_describe_sign, signs)), step)


def _describe_sign(sign: drift.DriftSign) -> str:
    silent = sign.silent_sessions
    where = f", in {plural(silent, 'session')} with no lines" if silent else ""
    return " ".join(filter(None, (sign.agent, sign.client_version, sign.kind, sign.tool))) + where


def check_calls_lost_to_bugs(ledger: Ledger, selection: Selection) -> Iterator[Check]:
    if ledger.attribution.faults:
        latest, lost = (
            ledger.attribution.faults[0],
            sum(fault.calls for fault in ledger.attribution.faults),
        )
        detail = f"a fault of ours cost {plural(lost, 'call')}: {latest.what}, in {latest.path}"
        status = FAIL if latest.latest >= selection.window.starts else WARN
        yield Check(
            "lost calls", status, detail, "Please report this. An upgrade reads them again."
        )
