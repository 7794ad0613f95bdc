"""Start DuckDB, which takes as long as a question does, and can do so beside other work."""

from __future__ import annotations

import threading

from delegation.config import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _duckdb import DuckDBPyConnection

_warming: list[threading.Thread] = []
_spare: list[DuckDBPyConnection] = []


def _connect() -> DuckDBPyConnection:
    # The package around it adds only what we do not use, and takes twice as long to import.
    import _duckdb

    connection = _duckdb.connect(
        config={
            "threads": 1,
            # Extensions would be fetched from the network. Those that we use are built in.
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": paths.data("spill"),
        }
    )
    # On our data these optimizers and codecs take longer than they save.
    return connection.execute(
        "SET enable_progress_bar = false; SET disabled_optimizers ="
        " 'compressed_materialization,join_filter_pushdown,statistics_propagation';"
        "SET disabled_compression_methods = 'fsst,zstd'"
    )


def warm_up() -> None:
    _warming.append(threading.Thread(target=lambda: _spare.append(_connect()), daemon=True))
    _warming[-1].start()


def connect() -> DuckDBPyConnection:
    while _warming:
        _warming.pop().join()
    return _spare.pop() if _spare else _connect()
