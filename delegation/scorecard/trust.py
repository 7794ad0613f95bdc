"""A card is a program, so a hook runs only one that the user has run by hand in that repository."""

import hashlib
import os
from contextlib import suppress

from delegation import agents
from delegation.config import paths
from delegation.system import files
from delegation.system.repository import root_of

_MAX_BYTES = 64 << 10
# Set for what a run or a Git hook starts, and by an older Claude Code.
_NOT_BY_HAND = ("DELEGATION_JOB", "GIT_EXEC_PATH", "CLAUDECODE")


def _digest(folder: str, card: bytes) -> bytes:
    # Git may keep the card with other line endings than the working tree has.
    named = os.fsencode(root_of(folder)) + b"\0" + card.replace(b"\r\n", b"\n")
    return hashlib.sha256(named).hexdigest().encode()


def is_trusted(folder: str, card: bytes) -> bool:
    return _digest(folder, card) in files.read(paths.data("trusted-cards"))


def note_run(folder: str, card: bytes) -> None:
    variables = (*_NOT_BY_HAND, *(agent.session_variable for agent in agents.every()))
    if not any(name in os.environ for name in variables) and not is_trusted(folder, card):
        with suppress(OSError):
            files.append_capped(paths.data("trusted-cards"), _digest(folder, card), _MAX_BYTES)
