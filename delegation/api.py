"""The Python API: `count` a tool call, and `report` a window."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from delegation.agents.registry import load_settings
from delegation.errors import UsageError
from delegation.ingest import update as session
from delegation.queries import explanation
from delegation.queries import report as reports
from delegation.queries.catalog import GROUPINGS, METRICS
from delegation.queries.window import Window, Zone


def count(tool: str, tool_input: Mapping[str, object], cwd: str = ".") -> dict[str, Any]:
    """Count one tool call, as `delegation explain --json` does. Nothing is run.

    `tool` and `tool_input` are as Claude Code names them, or `apply_patch` with an `input`.
    Raises ValueError if the input lacks the tool's fields or is past a limit.
    """
    return explanation.explain(tool, dict(tool_input), cwd)


def report(
    *,
    days: int | None = None,
    since: date | None = None,
    until: date | None = None,
    all_time: bool = False,
    timezone: str | None = None,
    project: str | None = None,
    by: str = "day",
    metric: str = "lines",
    include: Sequence[str] = (),
) -> dict[str, Any]:
    """Read what is new in the logs, and return what `delegation report --json` prints.

    Raises delegation.errors.DelegationError, with a message for the user.
    """
    for name, value, known in (("by", by, GROUPINGS), ("metric", metric, METRICS)):
        if value not in known:
            raise UsageError(f"{name} cannot be {value!r}; use one of {', '.join(known)}")
    zone = Zone(timezone or load_settings()["timezone"])
    window = Window.of(zone, days, since, until, all_time)
    # One process: workers that are spawned would run the caller's script again.
    outcome = session.ask(
        lambda ledger: reports.build(ledger, ledger.select(window, project, include), metric, by),
        tokens=metric == "tokens",
        parallel=False,
    )
    return {**outcome.answer, "scan": outcome.scan}
