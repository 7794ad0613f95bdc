"""Whether the user has told Codex to trust our hooks. That is theirs to do, and never ours."""

import os
import re

from delegation.agents.codex import AGENT
from delegation.config import paths
from delegation.hook.transcripts import field
from delegation.install.hook_file import HookFile
from delegation.system import files

HOW = "Start `codex` in a terminal, and trust them when it says that hooks need review."


def _hashes(file: HookFile) -> list[str]:
    """List for each of our entries the hash of the one that the user trusted in its place."""
    states, hashes = field(AGENT.config(), "hooks", "state"), []
    for event, group, place in file.positions():
        name = re.sub(r"(?<=.)([A-Z])", r"_\1", event).lower()
        spellings = (
            f"{path}:{name}:{group}:{place}" for path in (file.path, os.path.realpath(file.path))
        )
        state = next(filter(None, (field(states, key) for key in spellings)), None)
        is_on = field(state, "enabled") is not False
        hashes.append(str(field(state, "trusted_hash") or "") if is_on else "")
    return hashes


def is_trusted(file: HookFile) -> bool:
    void = files.read(paths.data("codex-void-trust")).decode().split()
    return all(trusted and trusted not in void for trusted in _hashes(file))


def note_change(before: HookFile, after: HookFile) -> None:
    """Record the hashes that a change of ours has voided, since only Codex can make new ones."""
    if before.commands() and before.commands() != after.commands():
        files.replace(paths.data("codex-void-trust"), " ".join(_hashes(before)).encode())
