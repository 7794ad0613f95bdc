"""What the user has asked to forget, kept apart from the store so that a rebuild honours it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import msgspec

from delegation.config import paths
from delegation.errors import DelegationError
from delegation.system import files

if TYPE_CHECKING:
    from delegation.history.database import Database


class Tombstone(msgspec.Struct):
    """A span of time, in some folders or in all. Names are kept only as MD5 digests."""

    starts: int
    ends: int
    folders: list[str] | None
    # A fork copies a call to a later date, so the calls themselves are named too.
    calls: list[str]


def _path() -> str:
    return paths.data("forgotten.json")


def load() -> list[Tombstone]:
    try:
        return msgspec.json.decode(files.read(_path()) or b"[]", type=list[Tombstone])
    except msgspec.DecodeError:
        message = f"{_path()} is damaged; restore it, or delete it to let forgotten days be read"
        raise DelegationError(message) from None


def add(tombstone: Tombstone) -> None:
    files.replace(_path(), msgspec.json.encode([*load(), tombstone]))


def apply(store: Database, tombstones: list[Tombstone]) -> None:
    """Take forgotten rows out of the staged tables."""
    spans = [(t.starts, t.ends, folder) for t in tombstones for folder in t.folders or [""]]
    store.define("gone", "starts BIGINT, ends BIGINT, folder", spans)
    store.define("gone_calls", "digest", [(call,) for t in tombstones for call in t.calls])
    in_folder = "gone.folder IN ('', md5(c.cwd))"
    for table in ("typed", "replies", "signs"):
        store.db.execute(
            f"DELETE FROM new_{table} AS r USING new_contexts AS c, gone"
            f" WHERE r.context = c.context AND {in_folder}"
            " AND r.ts >= gone.starts AND r.ts < gone.ends"
        )
    store.db.execute(f"""
        DELETE FROM new_typed WHERE md5(call_id) IN (FROM gone_calls);
        DELETE FROM new_outcomes WHERE md5(call_id) IN (FROM gone_calls);
        CREATE OR REPLACE TEMP TABLE gone_contexts AS
            SELECT DISTINCT c.context, c.session, c.cwd FROM new_contexts AS c, gone
            WHERE {in_folder} AND c.log_started >= gone.starts AND c.log_started < gone.ends
            AND c.context NOT IN (SELECT context FROM new_typed UNION
                SELECT context FROM new_replies UNION SELECT context FROM new_signs);
        DELETE FROM new_contexts WHERE context IN (SELECT context FROM gone_contexts);
        DELETE FROM new_places WHERE cwd NOT IN (SELECT cwd FROM new_contexts)
            AND (cwd IN (SELECT cwd FROM gone_contexts) OR md5(root) IN (SELECT folder FROM gone));
    """)
