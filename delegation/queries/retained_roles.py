"""What must outlast forgetting, so that no other line changes its role."""

import time

from delegation.derived import authors
from delegation.derived.authors import SUPERVISION_MS
from delegation.history import schema
from delegation.history.forget import ForgetScope
from delegation.history.store import Packs
from delegation.queries.ledger import Ledger


def for_forgetting(ledger: Ledger, named: ForgetScope) -> Packs:
    """Return the inherited roles and the times of supervision that must outlast forgetting."""
    # Those of the forgotten sessions go again with them.
    roles = ledger.store.rows("SELECT agent, session, inherited FROM origins")
    # At most two times in twelve hours, and only where a delegate's call stays or may yet come.
    query = f"""
        SELECT 0, ts FROM (
            SELECT shift, unnest([supervised_from, supervised_until - {SUPERVISION_MS}]) AS ts
            FROM ({authors.supervised_periods_sql(authors.supervisor_calls_sql())}))
        WHERE ts >= $1 AND ts < $2 AND (shift >= {int(time.time() * 1000) // SUPERVISION_MS}
            OR shift IN (
            SELECT ts // {SUPERVISION_MS} FROM ledger WHERE role = 'delegate' AND NOT (
                ts >= $1 AND ts < $2 AND coalesce(list_contains($3::VARCHAR[], cwd), true))))
    """
    with ledger.store.file_attached():
        tables = {"kept_roles": roles, "activity": ledger.store.rows(query, list(named))}
    return {name: [schema.pack(schema.TABLES[name], rows)] for name, rows in tables.items()}
