"""The rule in our own settings that makes a person's Codex the supervisor."""

from delegation.agents.adapter import SUPERVISOR
from delegation.agents.codex import AGENT
from delegation.config import paths, settings
from delegation.hook import codex_caller
from delegation.install import user_files
from delegation.system import files

RULE = f"""# Added by `delegation install`, and removed by `delegation uninstall`.
[[roles]]
agent = "{AGENT.name}"
originator = "{AGENT.terminal_originator}"
role = "{SUPERVISOR}"
"""


def is_in_force() -> bool:
    return codex_caller.from_past_session(None).role(settings.load()["roles"]) == SUPERVISOR


def _spelled_for(content: bytes) -> bytes:
    return f"\n{RULE}".encode().replace(b"\n", b"\r\n" if b"\r\n" in content else b"\n")


def add() -> None:
    # Pydantic takes longer to import than all the rest of `install` takes.
    from delegation.config import schema

    content = files.read(path := paths.config_file())
    schema.validate(path, content + _spelled_for(content), settings.DEFAULTS)
    user_files.rewrite(path, content, content + _spelled_for(content))


def remove() -> bool:
    """Remove the rule, or return False if it is not there or the user has made it their own."""
    content = files.read(path := paths.config_file())
    before, found, after = content.partition(_spelled_for(content))
    # Keys that were added below it would fall into the table above.
    if not found or after.strip()[:1] not in (b"", b"[", b"#"):
        return False
    user_files.rewrite(path, content, before + after)
    return True
