"""Start, stop and ask after the one watcher. Its lock, not a process id, says that it runs."""

import os
import time

from delegation.config import paths
from delegation.config.settings import DEFAULTS
from delegation.errors import DelegationError
from delegation.hook import quickjson
from delegation.ingest import background
from delegation.system import files
from delegation.system.lock import is_held

_OWN_VARIABLES = ("DELEGATION_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "TMPDIR")
_SECONDS_TO_START = 15
_SECONDS_TO_STOP = 10


def lock_file() -> str:
    return paths.data("watcher.lock")


def status_file() -> str:
    return paths.data("watcher.json")


def log_file() -> str:
    return paths.data("watcher.log")


def status() -> dict[str, object]:
    if not is_held(lock_file()):
        return {"running": False}
    try:
        return {"running": True, **quickjson.loads(files.read(status_file()))}
    except (ValueError, TypeError):
        return {"running": True}


def environment() -> dict[str, str]:
    """The variables that move folders, made absolute, for a watcher that runs elsewhere."""
    from delegation.agents import registry as agents

    names = [*agents.variables(DEFAULTS), *_OWN_VARIABLES]
    return {name: folder for name in names if (folder := paths.variable(name))}


def start() -> bool:
    """False if one was running already."""
    if status()["running"]:
        return False
    files.remove(status_file())
    child = background.detach(background.python("delegation.watcher"), None, os.sep, environment())
    deadline = time.monotonic() + _SECONDS_TO_START
    while "pid" not in status():
        if time.monotonic() > deadline or (child.poll() is not None and not status()["running"]):
            raise DelegationError("the watcher did not start; `delegation watch` shows why")
        time.sleep(0.05)
    return True


def stop() -> bool:
    """False if none was running."""
    import psutil

    from delegation.jobs import processes
    from delegation.jobs.records import Process

    began, asked = time.monotonic(), False
    while (now := status())["running"]:
        waited = time.monotonic() - began
        if waited > _SECONDS_TO_STOP + 2:
            raise DelegationError(f"a process that we cannot identify holds {lock_file()}")
        pid, created = now.get("pid"), now.get("created")
        known = isinstance(pid, int) and isinstance(created, float) and Process(pid, created)
        if known and (process := processes.find(known)):
            try:
                if waited > _SECONDS_TO_STOP:
                    process.kill()
                elif not asked:
                    process.terminate()
            except psutil.NoSuchProcess:
                pass
            asked = True
        time.sleep(0.05)
    return asked
