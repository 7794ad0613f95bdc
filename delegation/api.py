"""The Python API: `count` a tool call, and `report` a window."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import date
from typing import Any

from delegation.config import settings
from delegation.errors import UsageError
from delegation.ingest.update import update
from delegation.queries import explanation, team
from delegation.queries import report as reports
from delegation.queries.catalog import GROUPINGS, METRICS
from delegation.queries.window import Window, Zone
from delegation.views import documents


def count(tool: str, tool_input: Mapping[str, object], cwd: str = ".") -> dict[str, Any]:
    """Count one tool call, as `delegation explain --json` does. Nothing is run.

    `tool` and `tool_input` are as Claude Code names them, or `apply_patch` with an `input`.
    Raises ValueError if the input lacks the tool's fields or is past a limit.
    """
    return explanation.explain(tool, dict(tool_input), cwd).as_json()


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
    zone = Zone(timezone or settings.load()["timezone"])
    window = Window.of(zone, days, since, until, all_time)
    # One process: workers that are spawned would run the caller's script again.
    with closing(update(tokens=metric == "tokens", parallel=False)) as updated:
        selection = team.select(updated.ledger, window, project, include)
        return documents.report(reports.build(updated.ledger, selection, metric, by), updated.scan)
