"""Savings on a terminal."""

from delegation.gate import quotas
from delegation.phrases import money
from delegation.queries.groupings import CALENDAR_GROUPINGS
from delegation.queries.savings import Savings
from delegation.views import money as words
from delegation.views import wording
from delegation.views.terminal import Cell, Terminal

_MAX_GROUPS = 40


def render(savings: Savings) -> str:
    terminal, total = Terminal(), savings.total
    style = "bold" if not total.saved else "bold green" if total.saved > 0 else "bold red"
    is_idle = not words.has_any(total) and not savings.delegates
    terminal.line(("Nothing was delegated" if is_idle else words.headline(total), style))
    terminal.line((wording.window(savings.selection), "dim"))
    if total.saved is not None and words.has_any(total):
        rows: list[list[Cell]] = [
            [f"  {name}", money(amount)] for name, amount in words.steps(total)
        ]
        terminal.line()
        terminal.table(["", ">"], [*rows, [("  Saved", "bold"), (money(total.saved), "bold")]])
    if savings.groups:
        _show_roles(terminal, savings)
        _show_groups(terminal, savings)
    if savings.delegates:
        _show_delegates(terminal, savings)
    sections = {
        "Quota": list(map(quotas.describe, savings.quotas)),
        "Left out": words.left_out(savings),
    }
    terminal.sections(sections)
    if savings.groups:
        terminal.line()
        terminal.paragraph((words.CAVEAT, "dim"))
    elif is_idle:
        terminal.paragraph("No supervisor's usage is logged either. See `delegation doctor`.")
    return terminal.text()


def _show_roles(terminal: Terminal, savings: Savings) -> None:
    rows = []
    for role, spent in savings.roles.items():
        counts = (
            spent.input_tokens,
            spent.cache_read_tokens,
            spent.cache_write_tokens,
            spent.output_tokens,
        )
        if any(counts):
            rows.append([role, *(f"{count:,}" for count in counts), money(spent.cost)])
    terminal.line()
    terminal.table(["Tokens", ">Input", ">Cache read", ">Cache write", ">Output", ">Cost"], rows)


def _show_groups(terminal: Terminal, savings: Savings) -> None:
    rows = [
        [
            wording.day(group.key) if savings.by == "day" else group.key or "(none)",
            money(group.supervisor_cost),
            money(group.delegated_cost + group.rejected_cost) if group.saved is not None else "",
            money(group.saved),
        ]
        for group in savings.groups
    ]
    shown = rows if savings.by in CALENDAR_GROUPINGS else rows[:_MAX_GROUPS]
    terminal.line()
    terminal.table(
        [savings.by.capitalize(), ">Supervisor", ">Delegates", ">Saved"], shown, shrink=[0]
    )
    if len(rows) > len(shown):
        terminal.line((f"and {len(rows) - len(shown):,} more; --json lists all", "dim"))


def _show_delegates(terminal: Terminal, savings: Savings) -> None:
    rows = [
        [
            each.model,
            f"{each.lines:,}",
            money(each.cost),
            "" if each.cost_per_100_lines is None else money(each.cost_per_100_lines),
            ""
            if each.accepted_share is None
            else f"{each.accepted_share:.0%} of {each.verified_runs:,}",
        ]
        for each in savings.delegates
    ]
    terminal.line()
    terminal.table(
        ["Delegate", ">Lines", ">Cost", ">Per 100 lines", ">Runs accepted"], rows, shrink=[0]
    )
