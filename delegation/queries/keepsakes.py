"""What must outlast forgetting, so that no other line changes its role."""

from __future__ import annotations

from typing import TYPE_CHECKING

from delegation.history import schema
from delegation.queries.ledger import Ledger

if TYPE_CHECKING:
    from delegation.history.forget import Named
    from delegation.history.store import Packs


def for_forgetting(ledger: Ledger, named: Named) -> Packs:
    """The role of each session that has it from another. Those of forgotten sessions go again."""
    roles = ledger.store.rows(
        "SELECT DISTINCT agent, session, role FROM authors WHERE parent <> ''"
    )
    return {"kept_roles": [schema.pack(schema.TABLES["kept_roles"], roles)]}
