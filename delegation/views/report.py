"""The report, the comparison and the largest writes, on a terminal."""

from rich.text import Text

from delegation.phrases import percent, plural, threshold
from delegation.views import wording
from delegation.views.terminal import SUPERVISOR_STYLE, Cell, Terminal
from delegation.views.wording import Document

LEVEL_STYLES = {"good": "bold green", "low": "bold yellow", "poor": "bold red", "none": "bold"}
_GAUGE_WIDTH = 60
_BAR_WIDTH = 24
_MAX_GROUPS = 40


def show_report(report: Document) -> None:
    terminal = Terminal()
    if not report["scan"]["files"] and not report["groups"]:
        _show_no_logs(terminal, report)
        return
    _show_headline(terminal, report)
    if report["groups"]:
        _show_groups(terminal, report)
    else:
        terminal.paragraph("Nothing was written in this window. Try `delegation report --all`.")
    if report["unit"] == "lines" and report["supervisor_lines"]:
        _show_channels(terminal, report)
    for title, notes in (
        ("Outsized", wording.dominance(report)),
        ("Left out", wording.left_out(report)),
    ):
        if notes:
            terminal.heading(title)
            for note in notes:
                terminal.paragraph(note, indent=2, hanging=2)


def _show_no_logs(terminal: Terminal, report: Document) -> None:
    terminal.line(("No logs found.", "bold"), " Looked in:")
    for folder in report["scan"]["folders"]:
        terminal.line("  ", folder)
    terminal.line()
    terminal.paragraph(
        "If yours are elsewhere, set CLAUDE_CONFIG_DIR or CODEX_HOME, or list them under [logs] "
        "in the settings file (`delegation config` shows where). "
        "To see a report on sample logs, run `delegation demo`."
    )


def _show_headline(terminal: Terminal, report: Document) -> None:
    level, phrase = wording.verdict(report)
    rate, unit, style = wording.shown_rate(report), report["unit"], LEVEL_STYLES[level]
    delegate, supervisor, _ = wording.amounts(report, unit)
    name = "Delegation rate" + ("" if report["metric"] == "lines" else f" by {report['metric']}")
    terminal.line((f"{name} ", "bold"), (percent(rate), style), "  ", phrase)
    terminal.line(f"Delegates wrote {delegate:,} {unit}, the supervisor {supervisor:,}.")
    terminal.line((wording.window(report), "dim"))
    if rate is None:
        return
    width = min(_GAUGE_WIDTH, terminal.width - 12)
    marks = ""
    for action in ("block", "warn"):
        limit = report["thresholds"][f"{action}_below"]
        if len(marks) > round(limit * width):
            marks += "\n"
        marks += " " * (round(limit * width) - len(marks.rpartition("\n")[2]))
        marks += f"^ {action} {threshold(limit)} "
    terminal.line()
    terminal.line(terminal.bar(rate, width, rest=SUPERVISOR_STYLE))
    for line in marks.split("\n"):
        terminal.line((line.rstrip(), "dim"))


def _show_groups(terminal: Terminal, report: Document) -> None:
    by, groups = report["by"], report["groups"]
    by_date = "supervisor_logs" in groups[0]
    rows: list[list[Cell]] = []
    for group in groups if by_date else groups[:_MAX_GROUPS]:
        delegate, supervisor, _ = wording.amounts(group, report["unit"])
        if group["rate"] is not None:
            bar = terminal.bar(group["rate"], _BAR_WIDTH if by_date else 12, rest=SUPERVISOR_STYLE)
        else:
            bar = Text(
                "independent" if group.get("supervisor_logs", True) else "no supervisor logs", "dim"
            )
        key = wording.day(group["key"]) if by == "day" else group["key"] or "(none)"
        rows.append([key, percent(group["rate"]), bar, f"{delegate:,}", f"{supervisor:,}"])
    terminal.line()
    terminal.table([by.capitalize(), ">Rate", "", ">Delegate", ">Supervisor"], rows, shrink=[0])
    if len(groups) > len(rows):
        terminal.line((f"and {len(groups) - len(rows):,} more; --json and --csv list all", "dim"))
    if report["median_daily_rate"] is not None:
        terminal.line(
            f"Median day {percent(report['median_daily_rate'])}, "
            f"all days pooled {percent(report['rate'])}."
        )


def _show_channels(terminal: Terminal, report: Document) -> None:
    terminal.heading("How the supervisor typed")
    rows: list[list[Cell]] = []
    for channel in sorted(report["channels"], key=lambda channel: -channel["supervisor_lines"]):
        if lines := channel["supervisor_lines"]:
            share, key = lines / report["supervisor_lines"], channel["key"]
            bar = terminal.bar(share, _BAR_WIDTH, SUPERVISOR_STYLE)
            rows.append(
                [
                    f"  {key}",
                    Text(wording.CHANNELS.get(key, ""), "dim"),
                    f"{lines:,}",
                    f"{share:.0%}",
                    bar,
                ]
            )
    terminal.table(["", "", ">", ">", ""], rows)


def show_comparison(comparison: Document) -> None:
    terminal, metrics = Terminal(), comparison["metrics"]
    terminal.line(("Metrics side by side", "bold"), "  ", (wording.window(comparison), "dim"))
    terminal.line()
    rows = []
    for name, metric in metrics.items():
        other = "committed" if "committed" in metric else "supervisor"
        against = f"{metric[other]:,} {other} {metric['unit']}"
        away = "" if name == "lines" else wording.divergence(metric["divergence"])
        rows.append([name, percent(metric["rate"]), away, f"{metric['delegate']:,}", against])
    terminal.table(["Metric", ">Rate", ">Divergence", ">Delegate", "Against"], rows)
    if comparison["days"]:
        terminal.line()
        terminal.table(
            ["Day", *(f">{name}" for name in metrics), ">Spread"],
            [
                [wording.day(day["key"]), *map(percent, day["rates"].values()), _widest(day)]
                for day in comparison["days"]
            ],
        )
    terminal.heading("Why the references mislead")
    for name, metric in list(metrics.items())[1:]:
        terminal.paragraph((f"{name}: ", "bold"), metric["caveat"], indent=2, hanging=2)


def _widest(day: Document) -> str:
    differences = [value for value in day["divergence"].values() if value is not None]
    return wording.divergence(max(differences, key=abs, default=None))


def show_top(document: Document) -> None:
    terminal, writes = Terminal(), document["writes"]
    terminal.line(("Largest hand-typed writes", "bold"), "  ", (wording.window(document), "dim"))
    if not writes:
        terminal.line("The supervisor typed nothing in this window.")
        return
    width = len(plural(writes[0]["lines"], "line"))
    for write in writes:
        terminal.line()
        size = plural(write["lines"], "line").rjust(width)
        terminal.line((size, "bold"), "  ", write["file"] or "(an inline program)")
        when = write["time"][:16].replace("T", " ")
        details = f"{when}  {write['project']}  {write['channel']}  session {write['session'][:8]}"
        terminal.line(" " * (width + 2), (details, "dim"))
        terminal.line(" " * (width + 2), (f"call {write['call']}", "dim"))
    terminal.line()
    terminal.line("`delegation explain --call ID` shows how one was counted.")
