"""Start DuckDB, which takes as long as a question does, and can do so beside the imports."""

import threading

from delegation.config import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _duckdb import DuckDBPyConnection

_starting: list[threading.Thread] = []
_started: list[DuckDBPyConnection] = []


def start_in_background() -> None:
    """Have a thread make the connection that the next `connect` returns."""
    thread = threading.Thread(target=lambda: _started.append(_connect()), daemon=True)
    _starting.append(thread)
    thread.start()


def connect(low_memory: bool) -> DuckDBPyConnection:
    """Return a connection to a new database in memory."""
    while _starting:
        _starting.pop().join()
    return _started.pop() if _started and not low_memory else _connect(low_memory)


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
    # On our data these codecs take longer than they save.
    connection.execute(
        "SET enable_progress_bar = false; SET disabled_compression_methods = 'fsst,zstd'"
    )
    # DuckDB lists its keywords when it first names a function, so that is done now.
    return connection.execute("SELECT count(1)")
