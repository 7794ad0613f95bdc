"""The Python API: `count` a tool call, and give a window's `report` and `savings`."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from datetime import date
from typing import Any

from delegation.config import settings
from delegation.config.metrics import METRICS, needs_usage
from delegation.errors import UsageError
from delegation.ingest.update import Update, UpdateOptions, update
from delegation.queries import explanation, team
from delegation.queries import report as reports
from delegation.queries.groupings import GROUPINGS, USAGE_GROUPINGS
from delegation.queries.savings import build as build_savings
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
    _check(by=(by, GROUPINGS), metric=(metric, METRICS))
    window = _window(days, since, until, all_time, timezone)
    with _updated(needs_usage(metric)) as updated:
        selection = team.select(updated.ledger, window, project, include)
        return documents.report(reports.build(updated.ledger, selection, metric, by), updated.scan)


def savings(
    *,
    days: int | None = None,
    since: date | None = None,
    until: date | None = None,
    all_time: bool = False,
    timezone: str | None = None,
    project: str | None = None,
    by: str = "day",
    include: Sequence[str] = (),
) -> dict[str, Any]:
    """Read what is new in the logs, and return what `delegation savings --json` prints."""
    _check(by=(by, USAGE_GROUPINGS))
    window = _window(days, since, until, all_time, timezone)
    with _updated(usage=True) as updated:
        selection = team.select(updated.ledger, window, project, include)
        return documents.savings(build_savings(updated.ledger, selection, by))


def _check(**choices: tuple[str, Collection[str]]) -> None:
    for name, (value, known) in choices.items():
        if value not in known:
            raise UsageError(f"{name} cannot be {value!r}; use one of {', '.join(known)}")


def _window(
    days: int | None, since: date | None, until: date | None, all_time: bool, timezone: str | None
) -> Window:
    return Window.of(Zone(timezone or settings.load()["timezone"]), days, since, until, all_time)


def _updated(usage: bool) -> closing[Update]:
    # One process: workers that are spawned would run the caller's script again.
    return closing(update(UpdateOptions(usage=usage, parallel=False)))
