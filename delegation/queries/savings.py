"""What delegating cost, and what it saved. Amounts are dollars, and None has no price."""

from msgspec import Struct

from delegation.agents.adapter import ROLES
from delegation.cache.snapshot import Quota
from delegation.derived.usage import BRIEFS, DENIED
from delegation.queries.groupings import CALENDAR_GROUPINGS
from delegation.queries.ledger import Ledger
from delegation.queries.rate import IN_RATE, MILLION, Selection


class TokensAndCost(Struct):
    """The input leaves out what was read from the cache or written to it."""

    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0


class Saving(Struct):
    """What delegating saved, which is the second field less all that follow it."""

    saved: float | None
    at_supervisor_prices: float
    delegated_cost: float
    rejected_cost: float
    briefs_cost: float
    denied_cost: float


class GroupSaving(Saving):
    key: str
    supervisor_cost: float | None


class VerifiedRunCounts(Struct):
    runs: int
    accepted: int


class Delegate(Struct):
    model: str
    lines: int
    cost: float | None
    cost_per_100_lines: float | None
    verified_runs: int
    accepted_share: float | None


class Savings(Struct):
    selection: Selection
    total: Saving
    roles: dict[str, TokensAndCost]
    by: str
    groups: list[GroupSaving]
    delegates: list[Delegate]
    verified: VerifiedRunCounts
    unpriced_models: list[str]
    # Replies of which only the output is known, as in a history of release 0.1.0.
    replies_without_input: int
    quotas: list[Quota]


def dollars_sql(amount: str = "cost", condition: str = "true") -> str:
    return f"round(sum(CASE WHEN {condition} THEN {amount} END) / {MILLION}, 6)"


def _savings(rows: str, others: str = "", grouping: str = "") -> str:
    """Return a query for the saving. Rejected work earns nothing, and unpriced work is left out."""
    rejected = "role = 'delegate' AND verdict = 'rejected'"
    useful = "role = 'delegate' AND verdict <> 'rejected'"
    priced = f"{useful} AND cost + cost_instead IS NOT NULL"
    parts = {
        "spared": dollars_sql("cost_instead", priced),
        "delegated": dollars_sql("cost", priced),
        "rejected": dollars_sql("cost", rejected),
        "briefs": dollars_sql("output_cost", f"purpose = '{BRIEFS}'"),
        "denied": dollars_sql("output_cost", f"purpose = '{DENIED}'"),
    }
    sums = ", ".join(f"coalesce({part}, 0) AS {name}" for name, part in parts.items())
    return f"""
        SELECT CASE WHEN NOT is_unknown THEN round({" - ".join(parts)}, 6) END,
               * EXCLUDE (is_unknown)
        FROM (SELECT (bool_or({useful}) AND NOT bool_or({priced})) IS TRUE AS is_unknown, {sums}
                     {others} FROM ({rows}) {grouping})
    """


def total(ledger: Ledger, selection: Selection) -> Saving:
    query = _savings(f"FROM {selection.spending} WHERE {selection.sql()}")
    return ledger.store.records(Saving, query)[0]


def count_verified_runs(ledger: Ledger, selection: Selection) -> VerifiedRunCounts:
    query = f"""SELECT count(*), count(*) FILTER (verdict = 'accepted')
                FROM {selection.verdicts} WHERE {selection.sql()}"""
    return ledger.store.records(VerifiedRunCounts, query)[0]


def build(ledger: Ledger, selection: Selection, by: str) -> Savings:
    """Work out the savings over the window. The ledger must have been made with usage."""
    store, rows = ledger.store, f"FROM {selection.spending} WHERE {selection.sql()}"
    counts = ("input", "cache_read", "cache_write", "output")
    found = store.rows(f"""
        SELECT role, sum(bare_replies)::BIGINT, list(DISTINCT model) FILTER (cost IS NULL),
               list(DISTINCT instead) FILTER (role = 'delegate' AND cost_instead IS NULL),
               {", ".join(f"sum({name})::BIGINT" for name in counts)}, {dollars_sql()}
        {rows} GROUP BY role
    """)
    roles = {role: TokensAndCost() for role in ROLES}
    roles |= {row[0]: TokensAndCost(*row[4:]) for row in found}
    unpriced = {model or "(unknown)" for row in found for model in (row[2] or []) + (row[3] or [])}
    overall, groups = _total_and_groups(ledger, selection, by)
    return Savings(
        selection=selection,
        total=overall,
        roles=roles,
        by=by,
        groups=groups,
        delegates=_delegates(ledger, selection),
        verified=count_verified_runs(ledger, selection),
        unpriced_models=sorted(unpriced),
        replies_without_input=sum(row[1] for row in found),
        quotas=ledger.quotas,
    )


def _total_and_groups(
    ledger: Ledger, selection: Selection, by: str
) -> tuple[Saving, list[GroupSaving]]:
    rows = f"FROM {selection.spending} WHERE {IN_RATE} AND {selection.sql()}"
    by_date = by in CALENDAR_GROUPINGS
    dated = ledger.with_days(rows, selection.window) if by_date else rows
    others = f""", key, {dollars_sql("if(role = 'supervisor', cost, 0)")}, sum(cost) AS size"""
    query = _savings(
        f"SELECT *, {ledger.grouping(by)} AS key FROM ({dated})", others, "GROUP BY ROLLUP (key)"
    )
    order = f"key IS NOT NULL, {'' if by_date else 'size DESC NULLS LAST,'} key"
    overall, *groups = ledger.store.rows(f"{query} ORDER BY {order}")
    return Saving(*overall[:-3]), [GroupSaving(*row[:-1]) for row in groups]


def _delegates(ledger: Ledger, selection: Selection) -> list[Delegate]:
    """List each delegate's figures. One that logs no model goes by its agent's name."""
    delegated = f"WHERE role = 'delegate' AND {selection.sql()} GROUP BY 1"
    name = "coalesce(nullif(model, ''), agent) AS model"
    query = f"""
        SELECT model, coalesce(lines, 0), cost, round(cost * 100 / nullif(lines, 0), 6),
               coalesce(runs, 0), accepted / runs
        FROM (SELECT {name}, sum(lines)::BIGINT AS lines FROM {selection.lines} {delegated})
        FULL JOIN (SELECT {name}, {dollars_sql()} AS cost FROM {selection.spending} {delegated})
            USING (model)
        FULL JOIN (SELECT model, count(*) AS runs, count_if(verdict = 'accepted') AS accepted
                   FROM {selection.verdicts} WHERE {selection.sql()} GROUP BY 1) USING (model)
        ORDER BY 2 DESC, 1
    """
    return ledger.store.records(Delegate, query)
