"""What the user has asked to forget, so that reading the logs again does not bring it back."""

import hashlib

import msgspec
from msgspec import Struct

from delegation.errors import DelegationError
from delegation.history import location, schema
from delegation.history.database import Database
from delegation.system import files

# The tables whose rows have a time and a context, and those with a time and a folder.
IN_A_CONTEXT = tuple(n for n, t in schema.TABLES.items() if {"context", "ts"} <= t.keys())
IN_A_FOLDER = tuple(n for n, t in schema.TABLES.items() if {"cwd", "ts"} <= t.keys())


def digest(name: str) -> str:
    return hashlib.md5(name.encode(errors="replace"), usedforsecurity=False).hexdigest()


class Tombstone(msgspec.Struct, omit_defaults=True):
    """A span of time, in some folders or in all. Names are kept only as MD5 digests."""

    starts: int
    # Up to here it holds for any log, also one that has not been seen yet.
    ends: int
    folders: list[str] | None
    # A fork copies a call to a later date, so the calls themselves are named too.
    calls: list[str]
    # In these sessions it holds up to the time given.
    sessions: dict[str, int] = {}
    # When it was asked for on this machine, and where the span that was named ends.
    at: int = 0
    until: int = 0

    def text(self) -> str:
        return msgspec.json.encode(self).decode()

    def covers(self, folder: str, seconds: float) -> bool:
        inside = self.folders is None or digest(folder) in self.folders
        return inside and self.starts <= seconds * 1000 < self.until

    def for_another_machine(self) -> Tombstone:
        """Return one for the calls and sessions alone, as another machine's days stay."""
        return msgspec.structs.replace(self, ends=0, at=0, until=0)


class DroppedRows(Struct):
    rows: int
    # Those in which a context is forgotten, and whether rows that stay have its names anyway.
    logs: dict[str, bool]


def stored_in(store: Database) -> list[Tombstone]:
    rows = store.rows("FROM forgotten ORDER BY ALL")
    return [msgspec.json.decode(text, type=Tombstone) for (text,) in rows]


def load_file_copy() -> list[Tombstone]:
    """Read their copy outside the history, which outlasts the loss of that and of its backup."""
    path = location.tombstones()
    try:
        return msgspec.json.decode(files.read(path) or b"[]", type=list[Tombstone])
    except msgspec.DecodeError, UnicodeDecodeError:
        message = f"{path} is damaged; restore it, or delete it to let forgotten days be read"
        raise DelegationError(message) from None


def save_file_copy(tombstones: list[Tombstone]) -> None:
    files.replace(location.tombstones(), msgspec.json.encode(tombstones))


def apply(store: Database, tombstones: list[Tombstone], prefix: str) -> DroppedRows:
    """Take forgotten rows out of the tables whose names begin so."""
    if not tombstones:
        return DroppedRows(0, {})
    _define(store, tombstones, prefix)
    in_span = "r.ts >= gone.starts AND r.ts < gone.ends"
    named = f"""md5({schema.FULL_ID}) IN (FROM gone_calls)
                OR (md5(call_id) IN (FROM gone_calls) AND NOT {schema.IS_NUMBERED})"""
    deletions = [
        *(
            f"{table} AS r USING gone_spans AS gone WHERE r.context = gone.context AND {in_span}"
            for table in IN_A_CONTEXT
        ),
        *(
            f"{table} AS r USING (SELECT folder, starts, until AS ends FROM gone) AS gone"
            f" WHERE gone.folder IN ('', md5(r.cwd)) AND {in_span}"
            for table in IN_A_FOLDER
        ),
        *(f"{table} WHERE {named}" for table in ("typed", "outcomes", "launches")),
    ]
    rows = sum(store.value(f"DELETE FROM {prefix}{deletion}") for deletion in deletions)
    logs = _drop_unused_names(store, prefix)
    return DroppedRows(rows + len(logs), logs)


def _define(store: Database, tombstones: list[Tombstone], prefix: str) -> None:
    numbered = list(enumerate(tombstones))
    spans = [(n, t.starts, t.ends, t.until, f) for n, t in numbered for f in t.folders or [""]]
    sessions = [(n, *session) for n, t in numbered for session in t.sessions.items()]
    store.define("gone", "number INTEGER, starts BIGINT, ends BIGINT, until BIGINT, folder", spans)
    store.define("gone_sessions", "number INTEGER, session, ends BIGINT", sessions)
    store.define("gone_calls", "digest", [(call,) for t in tombstones for call in t.calls])
    store.db.execute(f"""
        CREATE OR REPLACE TEMP TABLE gone_spans AS
        SELECT context, starts, greatest(gone.ends, named.ends) AS ends,
               named.ends IS NOT NULL OR log_started BETWEEN starts AND gone.ends - 1 AS is_named
        FROM {prefix}contexts AS c JOIN gone ON gone.folder IN ('', md5(c.cwd))
        LEFT JOIN gone_sessions AS named
            ON named.number = gone.number AND named.session = md5(c.session)
    """)


def _drop_unused_names(store: Database, prefix: str) -> dict[str, bool]:
    """Remove the contexts that have no row left, and what only they named. Returns their logs."""
    contexts, places = f"{prefix}contexts", f"{prefix}places"
    used = " UNION ".join(f"SELECT context FROM {prefix}{table}" for table in IN_A_CONTEXT)
    store.db.execute(f"""
        CREATE OR REPLACE TEMP TABLE gone_contexts AS FROM {contexts}
            WHERE context IN (SELECT context FROM gone_spans WHERE is_named)
            AND context NOT IN ({used})
    """)
    staying = f"SELECT log, cwd, session FROM {contexts} ANTI JOIN gone_contexts USING (context)"
    query = f"SELECT log, bool_and((log, cwd, session) IN ({staying})) FROM gone_contexts"
    logs: dict[str, bool] = dict(store.rows(f"{query} GROUP BY log"))
    if logs:
        sessions = f"SELECT session FROM gone_contexts EXCEPT SELECT session FROM {contexts}"
        store.db.execute(f"""
            DELETE FROM {contexts} WHERE context IN (SELECT context FROM gone_contexts);
            DELETE FROM {prefix}main_models WHERE session IN ({sessions});
            DELETE FROM {prefix}kept_roles WHERE session IN ({sessions});
            DELETE FROM {places} WHERE cwd NOT IN (SELECT cwd FROM {contexts})
                AND (cwd IN (SELECT cwd FROM gone_contexts)
                OR root NOT IN (SELECT root FROM {places} SEMI JOIN {contexts} USING (cwd)))
        """)
    return logs
