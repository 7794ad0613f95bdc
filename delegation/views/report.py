"""The report on a terminal."""

from delegation import agents
from delegation.gate.assessment import GOOD, LOW, POOR
from delegation.ingest.summary import ScanSummary
from delegation.phrases import percent, threshold
from delegation.queries.report import FOR_REFERENCE, Report
from delegation.queries.savings import Saving, VerifiedRunCounts
from delegation.views import money, wording
from delegation.views.terminal import SUPERVISOR_STYLE, Cell, Terminal, bar

_LEVEL_STYLES = {GOOD: "bold green", LOW: "bold yellow", POOR: "bold red"}
_GAUGE_WIDTH = 60
_BAR_WIDTH = 24
_MAX_GROUPS = 40


def render(report: Report, scan: ScanSummary, saving: Saving, runs: VerifiedRunCounts) -> str:
    terminal = Terminal()
    if not scan.files and not report.sums.groups:
        _show_no_logs(terminal, scan)
        return terminal.text()
    _show_headline(terminal, report)
    if money.has_any(saving) or runs.runs:
        terminal.line()
    if money.has_any(saving):
        terminal.paragraph(money.headline(saving), " at API prices; see `delegation savings`.")
    if runs.runs:
        terminal.line(money.describe_accepted_runs(runs))
    if report.sums.groups:
        _show_groups(terminal, report)
    if report.unit == "lines" and report.sums.totals.supervisor:
        _show_channels(terminal, report)
    terminal.sections(wording.notes(report, scan))
    if step := wording.explain_missing_side(report, scan):
        terminal.line()
        terminal.paragraph(step)
    return terminal.text()


def _show_no_logs(terminal: Terminal, scan: ScanSummary) -> None:
    terminal.line(("No logs found.", "bold"), " Looked in:")
    for folder in scan.folders:
        terminal.line("  ", folder)
    terminal.line()
    terminal.paragraph(
        f"If yours are elsewhere, set {agents.describe_home_variables()}, or list them under "
        "[logs] in the settings file (`delegation config` shows where). "
        "To see a report on sample logs, run `delegation demo`."
    )


def _show_headline(terminal: Terminal, report: Report) -> None:
    totals, style = report.sums.totals, _LEVEL_STYLES.get(report.level, "bold")
    rate = totals.rate
    name = "Delegation rate" + ("" if report.metric == "lines" else f" by {report.metric}")
    terminal.line((f"{name} ", "bold"), (percent(rate), style), "  ", wording.verdict(report))
    delegate, supervisor = (
        wording.amount(n, report.unit) for n in (totals.delegate, totals.supervisor)
    )
    did = f"cost {delegate}" if report.unit == "cost" else f"wrote {delegate} {report.unit}"
    sides = f"Delegates {did}, the supervisor {supervisor}."
    terminal.paragraph(f"{sides} {wording.describe_filtered_rates(report)}".strip())
    terminal.line((wording.window(report.selection), "dim"))
    if rate is None or report.level == FOR_REFERENCE:
        return
    width = min(_GAUGE_WIDTH, terminal.width - 12)
    marks = ""
    limits = report.thresholds
    for action, limit in (("block", limits["block_below"]), ("warn", limits["warn_below"])):
        if len(marks) > round(limit * width):
            marks += "\n"
        marks += " " * (round(limit * width) - len(marks.rpartition("\n")[2]))
        marks += f"^ {action} {threshold(limit)} "
    terminal.line()
    terminal.line(bar(rate, width, rest=SUPERVISOR_STYLE))
    for line in marks.split("\n"):
        terminal.line((line.rstrip(), "dim"))


def _show_groups(terminal: Terminal, report: Report) -> None:
    by, groups = report.by, report.sums.groups
    by_date = groups[0].supervisor_logs is not None
    is_placed = any(group.day for group in groups)
    rows: list[list[Cell]] = []
    for group in groups if by_date else groups[:_MAX_GROUPS]:
        if group.rate is not None:
            drawn: Cell = bar(group.rate, _BAR_WIDTH if by_date else 12, rest=SUPERVISOR_STYLE)
        else:
            drawn = ("unsupervised" if group.unsupervised else "independent", "dim")
        key = wording.day(group.key) if by == "day" else group.key or "(none)"
        names = [key, group.project or "", group.day or ""] if is_placed else [key]
        sides = (wording.amount(count, report.unit) for count in (group.delegate, group.supervisor))
        rows.append([*names, percent(group.rate), *([] if is_placed else [drawn]), *sides])
    terminal.line()
    titles = ["Project", "Began", ">Rate"] if is_placed else [">Rate", ""]
    header = [by.capitalize(), *titles, ">Delegate", ">Supervisor"]
    terminal.table(header, rows, shrink=[0, 1] if is_placed else [0])
    if len(groups) > len(rows):
        terminal.line((f"and {len(groups) - len(rows):,} more; --json and --csv list all", "dim"))
    if report.sums.median_daily_rate is not None:
        terminal.line(
            f"Median day {percent(report.sums.median_daily_rate)}, "
            f"all days pooled {percent(report.sums.totals.rate)}."
        )


def _show_channels(terminal: Terminal, report: Report) -> None:
    terminal.heading("How the supervisor typed")
    rows: list[list[Cell]] = []
    for channel in sorted(report.sums.channels, key=lambda channel: -channel.supervisor):
        if lines := channel.supervisor:
            share, key = lines / report.sums.totals.supervisor, channel.key
            drawn = bar(share, _BAR_WIDTH, SUPERVISOR_STYLE)
            meaning = (wording.CHANNELS.get(key, ""), "dim")
            rows.append([f"  {key}", meaning, f"{lines:,}", f"{share:.0%}", drawn])
    terminal.table(["", "", ">", ">", ""], rows)
