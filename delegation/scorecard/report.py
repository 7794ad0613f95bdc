"""A result in Markdown, with enough for an agent to mend what fails."""

import re
from collections.abc import Callable

from delegation.phrases import code_span, listing, printable
from delegation.scorecard.results import FAIL, PASS, REVIEW, JudgedItem, Measurement, Result
from delegation.scorecard.workspace import EVIDENCE

VERDICT_NAMES = {PASS: "accepted", REVIEW: "review", FAIL: "rejected"}

_MAX_PARTS = 10
_LACK_LINES = 12
_OUTPUT_LINES = 40
_OUTPUT_CHARACTERS = 3000
_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


def format_value(found: Measurement) -> str:
    return found.status + ("" if found.value is None else f" ({found.value:g})")


def strip_controls(output: str) -> str:
    return "\n".join(map(printable, _COLOURS.sub("", output).expandtabs().splitlines()))


def _block(text: str) -> list[str]:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return ["", fence, strip_controls(text), fence] if text.strip() else []


def outcome(result: Result) -> str:
    """Name a comparison's verdict, and give its counts."""
    return f"{VERDICT_NAMES[result.verdict]}. {result.counts}."


def reasons(result: Result) -> list[str]:
    """List why a comparison is rejected, or needs a review."""
    if result.shows_nothing:
        return ["Nothing vouches for the work, since no item passes before or after it."]
    if result.faults:
        return [f"{item.id}: {item.regression}" for item in result.faults]
    return result.to_review


def failure_in_clean_tree(name: str, found: Measurement) -> list[str]:
    """Say what an item lacks in a clean tree, with the end of what it printed."""
    text = next(iter(found.messages.values()), "") or found.output
    lines = [line for line in strip_controls(text).splitlines() if line.strip()][-_LACK_LINES:]
    return [
        f"{name}: in a clean tree, {printable(found.reason)}",
        *(f"    {line[:300]}" for line in lines),
    ]


def describe_no_passing_item(failures: dict[str, Measurement], left_out: list[str]) -> list[str]:
    """Say why each item fails in a clean tree, and which ignored files that tree lacks."""
    lines = [line for name in failures for line in failure_in_clean_tree(name, failures[name])]
    said = "\n".join(lines)
    likely = sorted(
        left_out, key=lambda path: path.rpartition("/")[2].partition(".py")[0] not in said
    )
    if failures and likely:
        fix = "List any that the tests need under `copy` in scorecard.toml"
        lines.append(
            f"A clean tree lacks these ignored files: {printable(listing(likely))}. {fix}."
        )
    return lines


def summary(result: Result) -> str:
    against = f", against {code_span(result.against)}" if result.against else ""
    lines = [f"# Scorecard: {result.verdict}{against}", ""]
    lines += [f"Verdict: {outcome(result)}", ""] if result.against else []
    for item in result.items:
        was = f"; {item.change}, from {format_value(item.before)}" if item.before else ""
        remark = f"; {printable(item.now.remark)}" if item.now.remark else ""
        lines.append(f"- {item.id}: {format_value(item.now)}{was}{remark}")
    failing = sorted(
        (item for item in result.items if item.needs_work), key=lambda i: not i.regression
    )
    return (
        "\n".join(lines) + "\n" + details(result, failing) + pictures(failing, lambda item: item.id)
    )


def pictures(items: list[JudgedItem], folder_of: Callable[[JudgedItem], str]) -> str:
    """Tell an agent that can look at pictures where it finds them."""
    paths = [
        f"- {code_span(f'{folder_of(item)}/{EVIDENCE}/{path}')}\n"
        for item in items
        for figure in item.now.figures[:_MAX_PARTS]
        for path in figure.drawn.values()
    ]
    return "".join(["\n## Pictures\n\n", *paths]) if paths else ""


def details(result: Result, items: list[JudgedItem]) -> str:
    """Describe these failing items, after whatever needs a review."""
    if result.verdict != REVIEW:
        return describe_failures(items)
    lines = ["", "## To review", "", *(f"- {printable(line)}" for line in result.to_review)]
    return "\n".join([*lines, *_block(result.changed_lines), ""]) + describe_failures(items)


def describe_failures(items: list[JudgedItem]) -> str:
    return "".join(f"{line}\n" for item in items for line in _item(item))


def _item(item: JudgedItem) -> list[str]:
    now = item.now
    lines = ["", f"## {item.id}: {'regressed' if item.regression else now.status}", ""]
    facts = {
        "Problem": printable(item.regression or now.reason),
        "Purpose": printable(item.why),
        "Limit": item.limit,
        "Before": format_value(item.before) if item.before else "",
        "Command": item.run and code_span(item.run),
    }
    lines += [f"- {name}: {fact}" for name, fact in facts.items() if fact]
    failing = sorted(now.failing(), key=lambda name: name not in item.broken)
    for name in failing[:_MAX_PARTS]:
        lines += ["", f"### {code_span(name)}", *_block(now.messages.get(name, ""))]
    if failing[_MAX_PARTS:]:
        lines += ["", f"Also failing: {listing(list(map(code_span, failing[_MAX_PARTS:])), 20)}."]
    if not any(now.messages.values()):
        lines += _block("\n".join(now.output[-_OUTPUT_CHARACTERS:].splitlines()[-_OUTPUT_LINES:]))
    return lines
