"""The rate's one formula, and the rows that it is taken over."""

from collections.abc import Sequence

from msgspec import Struct

from delegation.config.metrics import METRICS
from delegation.queries.window import Window

IN_RATE = "role IN ('delegate', 'supervisor')"
# Money is counted in millionths of a dollar.
MILLION = 1_000_000

_AMOUNTS = {"lines": "lines", "tokens": "output", "cost": "coalesce(cost, 0)"}
_NO_FILE = "'' AS channel, '' AS file, '' AS kind"


def sql_text(text: str) -> str:
    """Return text as SQL that can be nothing but text."""
    return f"decode(unhex('{text.encode(errors='replace').hex()}'))"


class Selection(Struct):
    window: Window
    # A name from the ledger, or None for all projects.
    project: str | None = None
    # The view of the lines that count: our own, or one that adds other machines' exports.
    lines: str = "lines"
    # The time of the first supervisor's line in those exports.
    supervised_from: int | None = None
    # As `lines`, for tokens and money and for verified runs.
    spending: str = "spending"
    verdicts: str = "verdicts"
    exports_without_usage: int = 0

    @property
    def has_exports(self) -> bool:
        return self.lines != "lines"

    def sql(self) -> str:
        project = "" if self.project is None else f" AND project = {sql_text(self.project)}"
        return self.window.sql() + project


class Totals(Struct):
    """The amounts are in the metric's unit."""

    rate: float | None
    delegate: int
    supervisor: int
    independent: int
    unsupervised: int

    @property
    def both_sides(self) -> int:
        return self.delegate + self.supervisor


# The parts that every total is split into.
SHARES = Totals.__struct_fields__[1:]


def metric_rows_sql(metric: str, selection: Selection) -> str:
    """Return a query for a metric's rows, each with its `amount`."""
    unit, _, kept = METRICS[metric]
    source = (
        selection.lines if unit == "lines" else f"(SELECT *, {_NO_FILE} FROM {selection.spending})"
    )
    return f"SELECT *, {_AMOUNTS[unit]} AS amount FROM {source} WHERE {kept} AND {selection.sql()}"


def gate_rows_sql(metric: str, condition: str) -> str:
    """Return a query for rows that are `judged` by the gate's metric, or `counted` as lines."""
    unit, _, kept = METRICS[metric]
    where = f"WHERE {IN_RATE} AND {condition}"
    judged = kept if unit == "lines" else "false"
    columns = f"ts, project, role, lines AS amount, {judged} AS judged, true AS counted"
    rows = f"SELECT {columns} FROM lines {where}"
    tokens = (
        f" UNION ALL SELECT ts, project, role, {_AMOUNTS[unit]}, true, false FROM spending {where}"
    )
    return rows if unit == "lines" else rows + tokens


def total_sql(role: str, condition: str = "") -> str:
    kept = f"role = '{role}' AND {condition}" if condition else f"role = '{role}'"
    # With FILTER, small queries take half as long again.
    return f"coalesce(sum(CASE WHEN {kept} THEN amount END), 0)::BIGINT"


def ratio_sql(delegate: str, supervisor: str) -> str:
    """Return the SQL for the rate, which is NULL, and never 0 or 1, when neither side wrote."""
    return f"{delegate} / nullif({delegate} + {supervisor}, 0)"


def rate_sql(condition: str = "") -> str:
    return ratio_sql(total_sql("delegate", condition), total_sql("supervisor", condition))


def totals_sql(shares: Sequence[str] = SHARES) -> str:
    """Return the SQL for the columns of `Totals`, which every total and group has."""
    sides = ", ".join(f"{total_sql(role)} AS {role}_lines" for role in shares)
    return f"{rate_sql()} AS rate, {sides}"
