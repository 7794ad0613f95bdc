"""The fault log, and the latest fault that the next banner should mention."""

import time

from delegation.config import paths
from delegation.errors import DelegationError, error_locations
from delegation.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    class Fault(TypedDict):
        at: float
        where: str
        what: str


MAX_LOG_BYTES = 256 << 10
REFRESH = "refresh"


def log_file() -> str:
    return paths.data("faults.log")


def describe(error: BaseException) -> str:
    """Describe an error. A message that could quote a command or code is left out."""
    return str(error) if isinstance(error, (DelegationError, OSError)) else type(error).__name__


def record(where: str, error: BaseException, disables_gate: bool = True) -> None:
    fault: Fault = {"at": time.time(), "where": where, "what": describe(error)[:500]}
    when = time.strftime("%Y-%m-%dT%H:%M:%S%z")
    line = f"{when} {where}: {fault['what']} {error_locations(error)[-6:]}"
    try:
        files.append_capped(log_file(), line.encode(errors="replace"), MAX_LOG_BYTES)
    except OSError:
        pass
    if disables_gate:
        files.write_cached(paths.cache("fault"), fault)


def latest() -> Fault | None:
    fault: Fault | None = files.read_cached(paths.cache("fault"))
    return fault


def clear_latest(where: str) -> None:
    if (fault := latest()) and fault["where"] == where:
        try:
            files.remove(paths.cache("fault"))
        except OSError:
            pass
