"""Run a user's query over the documented views, with no way to change or reach anything."""

from typing import NamedTuple

from delegation.errors import UsageError
from delegation.history import schema
from delegation.queries import usage_table
from delegation.queries.ledger import Ledger
from delegation.queries.rate import SHARES, totals_sql
from delegation.queries.window import Window, Zone

_PLAIN_TYPES = ("VARCHAR", "BOOLEAN", "FLOAT", "DOUBLE", "INTEGER")


class QueryResult(NamedTuple):
    columns: list[str]
    rows: list[tuple[object, ...]]


def run(ledger: Ledger, query: str, zone: Zone) -> QueryResult:
    """Run a user's query. Afterwards the ledger still answers, but can never reach a file."""
    import duckdb

    db, ever = ledger.store.db, Window(None, None, zone)
    dated = ledger.with_days("FROM ledger WHERE took_effect", ever)
    db.execute(f"""
        CREATE OR REPLACE TEMP TABLE dated AS {dated};
        CREATE OR REPLACE TEMP VIEW writes AS
            SELECT epoch_ms(ts) AS time, day, agent, call_id, part, role, project, session, model,
                   subagent, channel, nullif(file, '') AS file, added, removed, lines, log,
                   kind, nullif(supervisor, '') AS supervisor_session,
                   nullif(verdict, '') AS verdict
            FROM dated WHERE excluded = '';
        CREATE OR REPLACE TEMP VIEW days AS SELECT day, {totals_sql(sorted(SHARES))}
            FROM (SELECT *, lines AS amount FROM writes) GROUP BY day;
        CREATE OR REPLACE TEMP VIEW log_days AS {schema.log_days_sql("FROM dated")}
    """)
    if ledger.has_usage:
        db.execute(f"""
            CREATE OR REPLACE TEMP TABLE usage AS
            SELECT epoch_ms(ts) AS time, day, agent, role, project, session, model,
                   nullif(supervisor, '') AS supervisor_session, nullif(verdict, '') AS verdict,
                   {usage_table.COLUMNS} FROM ({ledger.with_days("FROM spending", ever)})
        """)
    if ledger.store.value("SELECT current_setting('enable_external_access')"):
        db.execute("""SET temp_directory = ''; SET enable_external_access = false;
                      SET lock_configuration = true""")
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
        return QueryResult(result.columns, result.project(", ".join(columns)).fetchall())
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0]
        raise UsageError(f"{cause} (the views are writes, days, log_days and usage)") from None
