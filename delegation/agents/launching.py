"""Which agents a shell command starts, and which sessions an MCP result names."""

import re
from itertools import pairwise

from delegation import agents
from delegation.agents.adapter import COMMAND, RUN, TERMINAL
from delegation.counting import run_flags, shell
from delegation.counting.shell.arguments import program_name
from delegation.counting.shell.programs import RUN_AS_PATCH, TAKE_NAMES

# Agents whose logs are not read. Where another program has the name too, the words that tell.
UNREAD = {
    **dict.fromkeys(("agy", "cursor-agent", "qwen", "aider", "kimi", "auggie", "cline"), ()),
    "amp": ("-x", "--execute"),
    "droid": ("exec",),
    "goose": ("run",),
    "crush": ("run",),
}
_AGENTS = {name: agent.name for agent in agents.every() for name in (agent.name, *agent.aliases)}
_NAMES = {name.encode() for name in (*_AGENTS, *UNREAD, "delegation")}
_TO_WORDS = bytes.maketrans(b"/\\\"'`();&|<@.", b" " * 13)
# Rules out `.claude/` and `codex.md`. The patterns are seldom needed, so compiled only then.
_MENTION = (
    rf"""(?:^|[\s/\\"'`(;&|])(?:{"|".join((*_AGENTS, *UNREAD))})"""
    r"""(?:@[\w.]+|\.exe|\.cmd|\.mjs)?(?:[\s"'`);&|<]|$)"""
)
_ASKS_FOR_NO_WORK = {"--version", "-V", "-v", "--help", "-h", RUN_AS_PATCH}
_UPKEEP = {"login", "logout", "auth", "mcp", "plugin", "config", "update", "doctor", "models"}
_ONLY_READS = {"review", "read-only", "--sandbox=read-only", "plan"}
_HEADLESS = ("exec", "run", "-p", "--print")
_MULTIPLEXERS = ("tmux", "screen", "zellij")
_ISOLATED = {f"delegation run {flag}" for flag in run_flags.ISOLATING}
_SESSION_ID = (
    r"(?i)\b([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|ses_\w+)"
    r"|(?:thread|session|conversation)[ _-]?id\W{1,8}([\w-]+)"
)
_SEARCHED_CHARACTERS = 20_000
_MAX_IDS = 16


def agents_started_by(command: str, dialect: str) -> set[tuple[str, str]]:
    """Find the agents that a command starts, each as how it is started and its name."""
    if not _may_start(command):
        return set()
    found = set()
    for started in shell.analyze(command, "", dialect).invocations:
        how = RUN if "delegation run" in started.wrappers else COMMAND
        if started.argv[0] in _MULTIPLEXERS:
            named = (_agent(word) for text in started.argv[1:] for word in text.split())
            found |= {(TERMINAL, name) for name in named if name in agents.NAMES}
        elif started.argv[:2] == ["delegation", "delegate"]:
            found.add((RUN, ""))
        elif (name := _program(started.argv)) or how == RUN:
            # A run with a tree of its own is counted by its diff.
            is_counted = (
                how == RUN and name in UNREAD and not _ISOLATED.isdisjoint(started.wrappers)
            )
            found.add((how, "" if is_counted else name))
    return found


def _may_start(command: str) -> bool:
    if _NAMES.isdisjoint(command.encode("utf-8", "replace").translate(_TO_WORDS).split()):
        return False
    is_ours = "delegation" in command and (" run " in command or " delegate" in command)
    return is_ours or bool(re.search(_MENTION, command))


def _agent(word: str) -> str:
    name = program_name(word).partition("@")[0].removesuffix(".mjs")
    return _AGENTS.get(name) or (name if name in UNREAD else "")


def _program(argv: list[str]) -> str:
    """Find the agent that these words put to work, if any."""
    name, words = _agent(argv[0]), argv[1:]
    if name:
        is_idle = _ASKS_FOR_NO_WORK.intersection(words) or _UPKEEP.intersection(words[:1])
        marks = UNREAD.get(name)
        return "" if is_idle or (marks and set(marks).isdisjoint(words)) else name
    if argv[0] not in (*TAKE_NAMES, "echo", "printf"):
        # Behind an interpreter, or a wrapper that we do not know.
        for word, following in pairwise(words):
            if (argv[0] == "node" or following in _HEADLESS) and _agent(word) in agents.NAMES:
                return _agent(word)
    return ""


def starts_writing_delegate(argv: list[str]) -> bool:
    """Say whether these words start a delegate that is meant to write, as a review is not."""
    if argv[:2] == ["delegation", "delegate"]:
        return _ASKS_FOR_NO_WORK.isdisjoint(argv)
    return bool(_program(argv)) and _ONLY_READS.isdisjoint(argv)


def session_ids_in_result(result: str) -> list[str]:
    """List the session ids at the start and the end of a result, where a bridge puts them."""
    ends = result[:_SEARCHED_CHARACTERS] + " " + result[_SEARCHED_CHARACTERS:][-1000:]
    ids = list(dict.fromkeys(bare or labelled for bare, labelled in re.findall(_SESSION_ID, ends)))
    return ids[: _MAX_IDS - 2] + ids[_MAX_IDS - 2 :][-2:]
