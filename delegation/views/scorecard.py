"""A scorecard's result as JSON, and on a terminal."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING

from delegation.phrases import listing, plural
from delegation.scorecard import report
from delegation.scorecard.results import DOCUMENTED, PASS, Judged, Measurement, Result

if TYPE_CHECKING:
    from delegation.queries.scores import Score
    from delegation.views.terminal import Terminal

_STYLES = {PASS: "green", DOCUMENTED: "yellow"}
_OUTPUT_LINES = 12
_MAX_SCORES = 20


def _measurement(found: Measurement) -> dict[str, object]:
    return {"status": found.status, "value": found.value, "reason": found.reason or None}


def document(result: Result) -> dict[str, object]:
    items = [
        {
            "id": item.id,
            **_measurement(item.now),
            "before": _measurement(item.before) if item.before else None,
            "change": item.change,
            "regression": item.regression or None,
            "details": {**item.now.details, **({"broken": item.broken} if item.broken else {})},
        }
        for item in result.items
    ]
    compared = {"against": result.against or None, "protected_changes": result.protected_changes}
    return {"schema": 1, "verdict": result.verdict, **compared, "items": items}


def headline(result: Result) -> str:
    count, items = len(result.faults), plural(len(result.items), "item")
    if result.against:
        return f"{count or 'None'} of {items} regressed against {result.against}."
    return (
        f"{count} of {items} {'does' if count == 1 else 'do'} not pass."
        if count
        else "Every item passes or is documented."
    )


def value_of(found: Measurement) -> str:
    if tests := found.details.get("tests"):
        return f"{found.value:g} of {tests:,} fail" if found.value else f"{tests:,} ran"
    return "" if found.value is None else f"{found.value:g}"


def render(result: Result, out: str | None) -> str:
    from rich.text import Text

    from delegation.views.terminal import Terminal

    terminal = Terminal()
    rows: list[list[str | Text]] = []
    for item in result.items:
        status = Text(item.now.status, _STYLES.get(item.now.status, "bold red"))
        was = (
            [f"{item.before.status} {value_of(item.before)}", item.change or ""]
            if item.before
            else []
        )
        rows.append([item.id, status, value_of(item.now), item.limit, *was])
    header = [
        "Item",
        "Status",
        ">Value",
        "Limit",
        *(["Before", "Change"] if result.against else []),
    ]
    terminal.table(header, rows)
    for item in result.faults:
        _show_fault(terminal, item)
    terminal.line()
    if result.protected_changes:
        terminal.paragraph(f"Undone to measure, as protected: {listing(result.protected_changes)}.")
    style = "bold green" if result.verdict == PASS else "bold red"
    terminal.paragraph((f"{result.verdict.capitalize()}. ", style), headline(result))
    if out:
        terminal.line(f"The reports are in {out}: index.html for you, summary.md for an agent.")
    return terminal.text()


def _show_fault(terminal: Terminal, item: Judged) -> None:
    terminal.line()
    terminal.paragraph((f"{item.id}: ", "bold"), item.regression or item.now.reason, hanging=2)
    if not item.regression and item.now.failing():
        terminal.paragraph(listing(item.now.failing()), indent=2)
    for line in report.plain(item.now.output).splitlines()[-_OUTPUT_LINES:]:
        terminal.line((f"  {line[:400]}", "dim"))


def render_log(scores: list[Score]) -> str:
    from delegation.views.terminal import Terminal

    terminal, rows = Terminal(), []
    for _, of_item in groupby(scores, lambda score: score.item):
        for score in list(of_item)[-_MAX_SCORES:]:
            commit = (score.commit or "")[:8] + " +" * score.uncommitted
            value = "" if score.value is None else f"{score.value:g}"
            when = score.time[:16].replace("T", " ")
            rows.append([score.item, when, commit, score.status, value, score.run or ""])
    terminal.table(["Item", "Time", "Commit", "Status", ">Value", "Run"], rows)
    terminal.line(
        ("+ marks changes on top of the commit. A test item's value is how many failed.", "dim")
    )
    return terminal.text()
