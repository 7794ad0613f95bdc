"""Run a user's query over the documented views, with no way to change or reach anything."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from delegation.errors import UsageError
from delegation.queries.rate import figures
from delegation.queries.window import Zone

if TYPE_CHECKING:
    from delegation.queries.ledger import Ledger

_PLAIN_TYPES = ("VARCHAR", "BOOLEAN", "FLOAT", "DOUBLE", "INTEGER")


def run(ledger: Ledger, query: str, zone: Zone) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Return the column names and the rows."""
    import duckdb

    db = ledger.store.db
    db.execute(f"""
        CREATE TEMP TABLE dated AS {ledger.define_days("FROM ledger WHERE took_effect", zone)};
        CREATE TEMP VIEW writes AS
            SELECT epoch_ms(ts) AS time, day, agent, call_id, part, role, project, session, model,
                   subagent, channel, nullif(file, '') AS file, added, removed, lines, log
            FROM dated WHERE excluded = '';
        CREATE OR REPLACE TEMP VIEW days AS SELECT day, {figures()}
            FROM (SELECT *, lines AS amount FROM writes) GROUP BY day;
        CREATE TEMP VIEW log_days AS
            SELECT agent, log, day, sum(added)::BIGINT AS added, sum(removed)::BIGINT AS removed,
                   sum(lines)::BIGINT AS lines FROM dated GROUP BY ALL;
        SET temp_directory = ''; SET enable_external_access = false; SET lock_configuration = true
    """)
    try:
        statements = db.extract_statements(query)
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise UsageError("sql is read-only: give exactly one SELECT statement")
        result = db.sql(query)
        # Dates, decimals and nested values come back as text, as DuckDB prints them.
        columns = [
            f"#{number}"
            if str(kind) in _PLAIN_TYPES or str(kind).endswith("INT")
            else f"#{number}::{'DOUBLE' if str(kind).startswith('DECIMAL') else 'VARCHAR'}"
            for number, kind in enumerate(result.types, 1)
        ]
        return result.columns, result.project(", ".join(columns)).fetchall()
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0]
        raise UsageError(f"{cause} (the views are writes, days and log_days)") from None
