"""A scorecard's result as JSON, and on a terminal."""

from itertools import groupby
from typing import TYPE_CHECKING

from delegation.phrases import listing, plural
from delegation.pictures.records import RATIOS, ObjectMeasures, RegionStatistics
from delegation.scorecard import fitting, report, verdict
from delegation.scorecard.fitting import Errors
from delegation.scorecard.results import DOCUMENTED, PASS, REVIEW, JudgedItem, Measurement, Result
from delegation.views.terminal import Cell, Terminal

if TYPE_CHECKING:
    from delegation.queries.scores import PastItemScore

_STYLES = {PASS: "green", DOCUMENTED: "yellow", "skipped": "yellow"}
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
            "remark": item.now.remark or None,
            "flaky": item.now.flaky,
            "details": {**item.now.details, **({"broken": item.broken} if item.broken else {})},
        }
        for item in result.items
    ]
    compared = {"against": result.against or None, "protected_changes": result.protected_changes}
    compared |= {
        "counts": result.counts or None,
        "reasons": report.reasons(result) if result.against else [],
    }
    return {"schema": 1, "verdict": result.verdict, **compared, "items": items}


def headline(result: Result) -> str:
    count, items = len(result.faults), plural(len(result.items), "item")
    if result.shows_nothing:
        return report.reasons(result)[0]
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
    if found.value is not None and (found.pairs or found.plot):
        return f"{found.value:.1%} {'changed' if found.pairs else 'median error'}"
    return "" if found.value is None else f"{found.value:g}"


def render(result: Result, out: str | None) -> str:
    terminal = Terminal()
    rows: list[list[Cell]] = []
    for item in result.items:
        status = (item.now.status, _STYLES.get(item.now.status, "bold red"))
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
    for item in result.items if result.shows_nothing else result.faults:
        _show_fault(terminal, item)
    terminal.line()
    rivals = (f"{item.id}: {text}" for item in result.items if (text := _rivals(item.now)))
    for remark in (*rivals, *verdict.remarks(result)):
        terminal.paragraph(f"{remark}.", hanging=2)
    if result.verdict == REVIEW:
        for reason in result.to_review:
            terminal.paragraph(reason, hanging=2)
        for line in report.strip_controls(result.changed_lines).splitlines():
            terminal.line(f"  {line}")
    style = {PASS: "bold green", REVIEW: "bold yellow"}.get(result.verdict, "bold red")
    if result.against:
        terminal.paragraph(headline(result))
        terminal.paragraph(("Verdict: ", style), report.outcome(result))
    else:
        terminal.paragraph((f"{result.verdict.capitalize()}. ", style), headline(result))
    return _ended(terminal, out)


def _ended(terminal: Terminal, out: str | None) -> str:
    if out:
        terminal.line(f"The reports are in {out}: index.html for you, summary.md for an agent.")
    return terminal.text()


def figure(value: float | None) -> str:
    return "" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.4g}"


def estimators(found: Measurement) -> dict[str, Errors]:
    """Return the answer's errors, and then each baseline's."""
    plot = found.plot
    named = {"the answer": plot.estimates, **plot.baselines} if plot else {}
    return {name: fitting.errors(of, plot.answers) for name, of in named.items() if plot}


def _rivals(found: Measurement) -> str:
    errors = [
        f"{name} {of.median:.1%} and {of.worst:.1%}" for name, of in estimators(found).items()
    ]
    return (
        f"attempt {found.details['attempt']}. Median and worst error: {'; '.join(errors)}"
        if errors
        else ""
    )


def render_pairs(found: Measurement, out: str | None) -> str:
    terminal = Terminal()
    rows: list[list[Cell]] = []
    for pair in found.pairs:
        of = pair.difference
        measures = (
            [
                f"{of.changed_ratio:.1%}",
                "" if of.ssim is None else f"{of.ssim:.3f}",
                figure(of.largest_stray),
            ]
            if of
            else [""] * 3
        )
        rows.append([pair.name, (pair.status, _STYLES.get(pair.status, "bold red")), *measures])
    terminal.table(["Design", "Status", ">Changed", ">SSIM", ">Stray"], rows, shrink=[0])
    for name, message in found.messages.items():
        terminal.heading(name)
        for line in message.splitlines():
            terminal.paragraph(line, indent=2, hanging=2)
    terminal.line()
    cause = "" if found.messages or not found.reason else f" {found.reason.capitalize()}."
    terminal.line(("Pass.", "bold green") if found.status == PASS else ("Fail.", "bold red"), cause)
    return _ended(terminal, out)


def render_scene(scene: ObjectMeasures) -> str:
    terminal = Terminal()
    regions = {"Object": scene.mask, "Outside": scene.outside, "Frame": scene.frame}
    regions |= {"Box": scene.in_rect} if scene.in_rect else {}
    rows = [
        [name, *(figure(getattr(of, name)) for of in regions.values())]
        for name in RegionStatistics.__struct_fields__
    ]
    rows += [[name, figure(getattr(scene, name)), *[""] * (len(regions) - 1)] for name in RATIOS]
    terminal.table(["Measure", *(f">{name}" for name in regions)], rows)
    return terminal.text()


def _show_fault(terminal: Terminal, item: JudgedItem) -> None:
    terminal.line()
    problem = item.regression or item.now.reason
    if item.now.pairs and item.now.messages:
        terminal.paragraph((f"{item.id}: ", "bold"), item.regression, hanging=2)
        for name, message in item.now.messages.items():
            terminal.paragraph(
                f"{name}: {'. '.join(message.splitlines()[:2])}", indent=2, hanging=2
            )
    else:
        terminal.paragraph((f"{item.id}: ", "bold"), problem, hanging=2)
    if not item.regression and item.now.failing() and not item.now.pairs:
        terminal.paragraph(listing(item.now.failing()), indent=2)
    for line in report.strip_controls(item.now.output).splitlines()[-_OUTPUT_LINES:]:
        terminal.line((f"  {line[:400]}", "dim"))


def render_score_history(scores: list[PastItemScore]) -> str:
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
