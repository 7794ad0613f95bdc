"""A result in Markdown, with enough for an agent to mend what fails."""

import re
from collections.abc import Callable

from delegation.phrases import code_span, listing, printable
from delegation.scorecard.results import Judged, Measurement, Result
from delegation.scorecard.site import EVIDENCE

_MAX_PARTS = 10
_OUTPUT_LINES = 40
_OUTPUT_CHARACTERS = 3000
_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


def shown(found: Measurement) -> str:
    return found.status + ("" if found.value is None else f" ({found.value:g})")


def plain(output: str) -> str:
    return "\n".join(map(printable, _COLOURS.sub("", output).expandtabs().splitlines()))


def _block(text: str) -> list[str]:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return ["", fence, plain(text), fence] if text.strip() else []


def summary(result: Result) -> str:
    against = f", against {code_span(result.against)}" if result.against else ""
    lines = [f"# Scorecard: {result.verdict}{against}", ""]
    for item in result.items:
        was = f"; {item.change}, from {shown(item.before)}" if item.before else ""
        remark = f"; {printable(item.now.remark)}" if item.now.remark else ""
        lines.append(f"- {item.id}: {shown(item.now)}{was}{remark}")
    failing = sorted(
        (item for item in result.items if item.needs_work), key=lambda i: not i.regression
    )
    return (
        "\n".join(lines) + "\n" + details(result, failing) + pictures(failing, lambda item: item.id)
    )


def pictures(items: list[Judged], folder_of: Callable[[Judged], str]) -> str:
    """Where an agent that can look at pictures finds them."""
    paths = [
        f"- {code_span(f'{folder_of(item)}/{EVIDENCE}/{path}')}\n"
        for item in items
        for figure in item.now.figures[:_MAX_PARTS]
        for path in figure.drawn.values()
    ]
    return "".join(["\n## Pictures\n\n", *paths]) if paths else ""


def details(result: Result, items: list[Judged]) -> str:
    undone = listing(list(map(code_span, result.protected_changes)), 20)
    note = f"\nThese files are protected, so their changes were undone to measure: {undone}.\n"
    return note * bool(undone) + faults(items)


def faults(items: list[Judged]) -> str:
    return "".join(f"{line}\n" for item in items for line in _item(item))


def _item(item: Judged) -> list[str]:
    now = item.now
    lines = ["", f"## {item.id}: {'regressed' if item.regression else now.status}", ""]
    facts = {
        "Problem": printable(item.regression or now.reason),
        "Purpose": printable(item.why),
        "Limit": item.limit,
        "Before": shown(item.before) if item.before else "",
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
