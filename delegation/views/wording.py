"""Sentences about a report that the terminal, the page and Markdown share."""

from datetime import date

from delegation.gate.assessment import GOOD, LOW, POOR
from delegation.ingest.summary import ScanSummary
from delegation.phrases import listing, money, percent, plural, threshold
from delegation.queries.rate import MILLION, Selection
from delegation.queries.report import FOR_REFERENCE, Report
from delegation.queries.uncounted import AGENT, Uncounted

CHANNELS = {
    "write": "whole files",
    "edit": "edits",
    "patch": "patches",
    "shell-file": "heredocs and echo",
    "inline": "inline programs",
    "diff": "runs' diffs",
}


def window(selection: Selection) -> str:
    since, until, zone = selection.window
    if since and until:
        span = f"{since}" if since == until else f"{since} to {until}"
    else:
        span = f"since {since}" if since else f"until {until}" if until else "all time"
    return f"{span} ({zone.name})" + (f", project {selection.project}" if selection.project else "")


def day(key: str) -> str:
    return f"{key} {date.fromisoformat(key):%a}"


def amount(count: int, unit: str) -> str:
    return money(count / MILLION) if unit == "cost" else f"{count:,}"


def capped_percent(rate: float | None) -> str:
    """Word a reference's rate, which can be many times 100% when it is set against commits."""
    return "over 100%" if rate and rate > 1 else percent(rate)


def explain_missing_side(report: Report, scan: ScanSummary) -> str:
    """Say why a side is missing and what to do about it, or nothing if both are there."""
    totals, (since, until, _) = report.sums.totals, report.selection.window
    if totals.delegate:
        return ""
    if totals.supervisor:
        return (
            "No delegate did any of this work. To hand some over, have the supervisor run "
            "`delegation run -- codex exec`. If it does, `delegation doctor` says what is not seen."
        )
    if totals.unsupervised:
        return (
            "No supervisor's logs cover this work, so there is no rate. `delegation config` shows "
            "where they are looked for. Claude Code deletes its own after 30 days."
        )
    if totals.independent:
        return (
            "A person drove all of this work, so there is no rate. If Codex is your supervisor, "
            "run `delegation install --agent codex`."
        )
    if since or until:
        return "Nothing was written in this window. Try `delegation report --all`."
    if report.selection.project:
        return "Nothing was written in this project. Try `delegation report --all --by project`."
    return (
        f"{plural(scan.files, 'log')} read, with no write that counts. Ask again once an agent has "
        "changed a file. If one has, `delegation doctor` says why it is not seen."
    )


def verdict(report: Report) -> str:
    limits = report.thresholds
    if report.level == FOR_REFERENCE:
        return "for reference, and not judged"
    if report.level == POOR:
        return f"under the {threshold(limits['block_below'])} blocking threshold"
    if report.level == LOW:
        return f"under the {threshold(limits['warn_below'])} warning threshold"
    if report.level == GOOD:
        return f"on target ({threshold(limits['warn_below'])} or more)"
    if report.sums.totals.rate is not None:
        return f"under {limits['min_lines']:,} lines, too few to judge"
    return "no supervisor logs" if report.sums.totals.unsupervised else "nothing to measure"


def notes(report: Report, scan: ScanSummary) -> dict[str, list[str]]:
    """Return a report's notes by heading. Only headings with notes are there."""
    sections = {"Outsized": _outsized(report), "Left out": _left_out(report, scan)}
    return {title: listed for title, listed in sections.items() if listed}


def _outsized(report: Report) -> list[str]:
    # A file that one call wrote is one fact, and its name says more than the call's id.
    facts = {(item.role, item.lines): item for item in report.dominant}
    return [
        f"One {item.kind} is {'all' if item.share == 1 else percent(item.share)} of the "
        f"{item.role} side ({plural(item.lines, 'line')}): {item.key}"
        for item in facts.values()
    ]


def _left_out(report: Report, scan: ScanSummary) -> list[str]:
    unit, totals = report.unit, report.sums.totals
    notes = []
    if totals.independent:
        notes.append(
            f"{amount(totals.independent, unit)} independent {unit}: "
            "a person drove that agent directly."
        )
    if totals.unsupervised:
        notes.append(
            f"{amount(totals.unsupervised, unit)} unsupervised {unit}: a program ran that agent, "
            "but no supervisor made a call in the 12 hours before. Either the supervisor's logs "
            "are gone, or a schedule or a person started it."
        )
    if unit != "lines":
        notes += without_usage(report.selection)
    if report.unpriced:
        notes.append(unpriced(report.unpriced))
    notes += map(uncounted, report.uncounted)
    notes += [f"{plural(lines, 'line')}: {why}." for why, lines in report.excluded_lines.items()]
    if scan.bad_lines:
        notes.append(f"{plural(scan.bad_lines, 'unreadable log line')}, skipped.")
    if scan.unreadable:
        notes.append(f"{plural(len(scan.unreadable), 'unreadable log')}.")
    if lost := sum(fault.calls for fault in scan.faults):
        notes.append(f"{plural(lost, 'call')} that a fault of ours kept from being counted.")
    return notes


def without_usage(selection: Selection) -> list[str]:
    count = selection.exports_without_usage
    return [f"The tokens of {plural(count, 'export')} from 0.1.0, which has none."] if count else []


def unpriced(models: list[str]) -> str:
    return f"The cost of {listing(models)}: no price is known. Set one under [prices]."


def uncounted(work: Uncounted) -> str:
    if work.kind == AGENT:
        return f"{plural(work.calls, 'hand-off')} to {work.name}, whose logs cannot be read."
    return f"{plural(work.calls, 'call')} of {work.name}, a tool that may write files."


def describe_filtered_rates(report: Report) -> str:
    """Word the rates without prose and without rejected work, each only where it differs."""
    sums = report.sums
    rates = {
        "plans and docs": percent(sums.code_rate),
        "rejected work": percent(sums.accepted_rate),
    }
    if sums.totals.rate and sums.accepted_rate is None:
        return "All of that work was rejected."
    return " ".join(
        f"Without {name} it is {rate}."
        for name, rate in rates.items()
        if report.metric == "lines" and rate not in ("n/a", percent(sums.totals.rate))
    )


def divergence(difference: float | None) -> str:
    if difference is None or difference > 1:
        return ""
    return f"{difference * 100:+.1f} pts" if round(difference, 3) else "same"
