"""Sample logs, in a home of their own."""

import shutil
from datetime import datetime
from pathlib import Path

import orjson

from delegation import agents
from delegation.demo.runs import write_runs
from delegation.demo.week import write_week
from delegation.errors import UsageError

_MARK = "# Written by `delegation demo`.\n"


def build_home(folder: str) -> str:
    """Fill the folder, so that as DELEGATION_HOME it reads no logs but its own."""
    home = Path(folder).resolve()
    config = home / "config.toml"
    is_ours = config.is_file() and config.read_bytes().startswith(_MARK.encode())
    if home.exists() and any(home.iterdir()) and not is_ours:
        raise UsageError(f"{home} is not empty; give the demo a folder of its own")
    for made in ("logs", "data", "cache", "shop"):
        shutil.rmtree(home / made, ignore_errors=True)
    home.mkdir(0o700, parents=True, exist_ok=True)
    folders = (
        f"{name} = {orjson.dumps([str(home / 'logs' / name)]).decode()}\n" for name in agents.NAMES
    )
    config.write_bytes(f"{_MARK}[logs]\n{''.join(folders)}".encode())
    handed = write_week(home / "logs" / "claude", home / "logs" / "codex", datetime.now())
    write_runs(home / "data" / "jobs", handed)
    return str(home)
