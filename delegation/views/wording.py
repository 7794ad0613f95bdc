"""Sentences about a report that the terminal, the page and Markdown share."""

from datetime import date
from typing import Any

from delegation.phrases import percent, plural, threshold

Document = dict[str, Any]

CHANNELS = {
    "write": "whole files",
    "edit": "edits",
    "patch": "patches",
    "shell-file": "heredocs and echo",
    "inline": "inline programs",
}


def amounts(figures: Document, unit: str) -> tuple[int, int, int]:
    """Delegate, supervisor and independent."""
    delegate, supervisor = figures[f"delegate_{unit}"], figures[f"supervisor_{unit}"]
    return delegate, supervisor, figures[f"independent_{unit}"]


def window(document: Document) -> str:
    since, until = document["window"]["since"], document["window"]["until"]
    if since and until:
        span = since if since == until else f"{since} to {until}"
    else:
        span = f"since {since}" if since else f"until {until}" if until else "all time"
    project = f", project {document['project']}" if document["project"] else ""
    return f"{span} ({document['window']['timezone']}){project}"


def day(key: str) -> str:
    return f"{key} {date.fromisoformat(key):%a}"


def shown_rate(report: Document) -> float | None:
    """With no supervisor's log in the window, 100% would be an artefact."""
    rate: float | None = report["rate"]
    return None if report["supervisor_logs"]["rate_since"] is None else rate


def verdict(report: Document) -> tuple[str, str]:
    """A level (`good`, `low`, `poor` or `none`) and a phrase."""
    rate, limits = shown_rate(report), report["thresholds"]
    warn, block = threshold(limits["warn_below"]), threshold(limits["block_below"])
    if rate is None:
        return "none", "no supervisor logs" if report["rate"] else "nothing to measure"
    if report["unit"] == "lines" and sum(amounts(report, "lines")[:2]) < limits["min_lines"]:
        return "none", f"under {limits['min_lines']:,} lines, too few to judge"
    if rate < limits["block_below"]:
        return "poor", f"under the {block} blocking threshold"
    if rate < limits["warn_below"]:
        return "low", f"under the {warn} warning threshold"
    return "good", f"on target ({warn} or more)"


def dominance(report: Document) -> list[str]:
    # A file that one call wrote is one fact, and its name says more than the call's id.
    facts = {(item["role"], item["lines"]): item for item in report["dominant"]}
    return [
        f"One {item['kind']} is {'all' if item['share'] == 1 else percent(item['share'])} of the "
        f"{item['role']} side ({plural(item['lines'], 'line')}): {item['key']}"
        for item in facts.values()
    ]


def left_out(report: Document) -> list[str]:
    unit, coverage, scan = report["unit"], report["supervisor_logs"], report["scan"]
    notes = []
    if independent := report[f"independent_{unit}"]:
        notes.append(f"{independent:,} independent {unit}: a person drove that agent directly.")
    if coverage["days_without"]:
        note = f"{plural(coverage['days_without'], 'day')} with no supervisor logs: no daily rate."
        if coverage["rate_since"] is not None:
            note += (
                f" The total still has their delegate {unit}; from the first supervisor log"
                f" ({coverage['since']}) on, the rate is {percent(coverage['rate_since'])}."
            )
        notes.append(note)
    notes += [f"{plural(lines, 'line')}: {why}." for why, lines in report["excluded_lines"].items()]
    if scan["bad_lines"]:
        notes.append(f"{plural(scan['bad_lines'], 'unreadable log line')}, skipped.")
    if scan["unreadable"]:
        notes.append(f"{plural(len(scan['unreadable']), 'unreadable log')}.")
    return notes


def divergence(difference: float | None) -> str:
    return "" if difference is None else f"{difference * 100:+.1f} pts"
