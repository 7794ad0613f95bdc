"""Start DuckDB, which takes as long as a question does, and can do so beside other work."""

from __future__ import annotations

from delegation.config import paths
from delegation.system.aside import Aside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _duckdb import DuckDBPyConnection

_OPTIMIZERS = (
    *("expression_rewriter", "filter_pushdown", "cte_filter_pusher", "cte_inlining", "in_clause"),
    *("join_order", "build_side_probe_side", "deliminator", "unused_columns", "column_lifetime"),
    "top_n",
)

_warming: list[Aside] = []
_spare: list[DuckDBPyConnection] = []


def _connect(low_memory: bool = False) -> DuckDBPyConnection:
    # The package around it adds only what we do not use, and takes twice as long to import.
    import _duckdb

    # One thread, since the caller's is the only external one. Told of fewer than three, DuckDB
    # clears eight times as much memory for each GROUP BY, but needs less for a large one.
    threads = 1 if low_memory else 3
    connection = _duckdb.connect(
        config={
            "threads": threads,
            "external_threads": threads,
            # Extensions would be fetched from the network. Those that we use are built in.
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            # Writing a large table would otherwise hold five groups of its rows in memory.
            "write_buffer_row_group_count": 1,
            "temp_directory": paths.data("spill"),
        }
    )
    # Each optimizer walks every plan, and planning is most of a small query's time.
    # Naming its first function makes DuckDB list its keywords, which a later query need not do.
    ((every,),) = connection.execute("SELECT list(name) FROM duckdb_optimizers()").fetchall()
    needless = ",".join(name for name in every if name not in _OPTIMIZERS)
    # On our data these codecs take longer than they save.
    return connection.execute(
        f"SET enable_progress_bar = false; SET disabled_optimizers = '{needless}';"
        "SET disabled_compression_methods = 'fsst,zstd'"
    )


def warm_up() -> None:
    _warming.append(Aside(lambda: _spare.append(_connect())))


def connect(low_memory: bool) -> DuckDBPyConnection:
    while _warming:
        _warming.pop().wait()
    return _spare.pop() if _spare and not low_memory else _connect(low_memory)
