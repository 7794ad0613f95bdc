"""Usage as users get it: as a table of its own, and inside an export's Parquet file.

It goes in that file's metadata, so that its rows stay one for each call and file.
"""

import zlib
from collections.abc import Sequence

import msgspec

from delegation.errors import UsageError
from delegation.history import schema
from delegation.queries.ledger import Ledger
from delegation.queries.rate import MILLION

KEY = "delegation_usage"
COLUMNS = f"""replies, input AS input_tokens, cache_read AS cache_read_tokens,
              cache_write AS cache_write_tokens, output AS output_tokens, cost / {MILLION} AS cost,
              cost_instead / {MILLION} AS cost_at_supervisor_prices"""

_SHARED = "ts BIGINT, project_id, model, verdict"
CARRIED = {
    "spending": schema.columns(
        f"{_SHARED}, host, agent, role, session, session_id, supervisor, instead, purpose,"
        "replies BIGINT, bare_replies BIGINT, input BIGINT, cache_read BIGINT, cache_write BIGINT,"
        "output BIGINT, cost DOUBLE, output_cost DOUBLE, cost_instead DOUBLE, project"
    ),
    "verdicts": schema.columns(f"{_SHARED}, run"),
}
# The same whether or not an export is anonymized.
SESSION_ID = "sha256(session)[:16]"

_MAX_BYTES = 1 << 30


def pack(ledger: Ledger) -> bytes:
    """Encode the tables `export_spending` and `export_verdicts` for a file's metadata."""
    packs = {}
    for name, table in CARRIED.items():
        columns = schema.column_list(table)
        rows = ledger.store.rows(f"SELECT {columns} FROM export_{name} ORDER BY ALL")
        packs[name] = msgspec.Raw(schema.pack(table, rows))
    return zlib.compress(msgspec.json.encode(packs))


def load_from_exports(ledger: Ledger, prefix: str, carried: Sequence[tuple[str, bytes]]) -> None:
    """Define `PREFIX_spending` and `PREFIX_verdicts`, each row with its file as `source`."""
    for name, table in CARRIED.items():
        columns = f"{schema.column_definitions(table)}, source VARCHAR"
        ledger.store.db.execute(f"CREATE OR REPLACE TEMP TABLE {prefix}_{name} ({columns})")
    for file, content in carried:
        try:
            text = zlib.decompressobj().decompress(content, _MAX_BYTES)
            packs = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
        except zlib.error, msgspec.DecodeError:
            raise UsageError(f"--include: the usage in {file} is damaged") from None
        for name in CARRIED.keys() & packs.keys():
            query, parameters = schema.unpack(CARRIED[name], [bytes(packs[name])])
            insert = f"INSERT INTO {prefix}_{name} SELECT *, {schema.quoted(file)} FROM ({query})"
            ledger.store.db.execute(insert, parameters)
