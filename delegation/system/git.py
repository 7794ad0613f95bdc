"""Ask the git program, without letting a repository's settings run anything or fetch."""

import os
import subprocess
from typing import NamedTuple

_SECONDS = 20


class Commit(NamedTuple):
    id: str
    # In milliseconds.
    time: int
    # Added plus removed.
    lines: int


def commits(root: str, since: int) -> list[Commit] | None:
    """List the commits on local branches, merges aside, or return None if Git cannot say."""
    command = ["git", "-C", root, "log", "--branches", "HEAD", "--no-merges", "--numstat"]
    command += ["--no-ext-diff", "--no-textconv", "--no-show-signature", "--format=%x00%H %ct"]
    command += [f"--max-age={since // 1000}", "--"]
    environment = {name: value for name, value in os.environ.items() if name[:4] != "GIT_"}
    environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
    try:
        output = subprocess.check_output(
            command,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=environment,
            timeout=_SECONDS,
        )
    except OSError, subprocess.SubprocessError:
        return None
    return [_commit(entry) for entry in output.split(b"\0")[1:]]


def _commit(entry: bytes) -> Commit:
    header, *changes = entry.splitlines()
    commit_id, seconds = header.split()
    # A binary file has dashes for its counts.
    counts = [count for change in changes for count in change.split()[:2] if count.isdigit()]
    return Commit(commit_id.decode(), int(seconds) * 1000, sum(map(int, counts)))
