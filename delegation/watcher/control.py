"""Start, stop and ask after the one watcher. Its lock, not a process id, says that it runs."""

import json
import os
import time
from typing import NamedTuple

import psutil

from delegation import agents
from delegation.config import paths
from delegation.errors import DelegationError
from delegation.system import detached, files, processes
from delegation.system.lock import is_held
from delegation.system.process import Process

_OWN_VARIABLES = ("DELEGATION_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "TMPDIR")
_SECONDS_TO_START = 15
_SECONDS_TO_STOP = 10


def status_file() -> str:
    return paths.data("watcher.json")


class WatcherProcess(NamedTuple):
    """A watcher that is just starting has said nothing about itself yet."""

    pid: int | None = None
    created: float | None = None
    started: float | None = None
    mode: str | None = None


def status() -> WatcherProcess | None:
    """Return the running watcher's status, or None if none runs."""
    if not is_held(paths.watcher_lock()):
        return None
    try:
        return WatcherProcess(**json.loads(files.read(status_file())))
    except ValueError, TypeError:
        return WatcherProcess()


def write_status(now: WatcherProcess) -> None:
    files.replace(status_file(), json.dumps(now._asdict()).encode(), durable=False)


def environment() -> dict[str, str]:
    """Return the variables that move folders, made absolute, for a watcher that runs elsewhere."""
    names = [*agents.log_location_variables({}), *_OWN_VARIABLES]
    return {name: folder for name in names if (folder := files.folder_from_env(name))}


def start() -> bool:
    """Start the watcher, or return False if one was running already."""
    if status():
        return False
    files.remove(status_file())
    command = detached.python_command("delegation.watcher")
    child = detached.start(command, None, os.sep, environment())
    deadline = time.monotonic() + _SECONDS_TO_START
    while not ((now := status()) and now.pid):
        if time.monotonic() > deadline or (child.poll() is not None and not status()):
            raise DelegationError("the watcher did not start; `delegation watch` shows why")
        time.sleep(0.02)
    return True


def stop() -> bool:
    """Stop the watcher, or return False if none was running."""
    if not status():
        return False
    began, asked = time.monotonic(), False
    while now := status():
        waited = time.monotonic() - began
        if waited > _SECONDS_TO_STOP + 2:
            raise DelegationError(f"a process that we cannot identify holds {paths.watcher_lock()}")
        if now.pid and now.created and (process := processes.find(Process(now.pid, now.created))):
            try:
                if waited > _SECONDS_TO_STOP:
                    process.kill()
                elif not asked:
                    process.terminate()
            except psutil.NoSuchProcess:
                pass
            asked = True
        time.sleep(0.02)
    return asked
