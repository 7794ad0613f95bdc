"""Look at what a shell command starts: does it lift the gate, or may it hang?"""

from delegation import agents
from delegation.counting import shell
from delegation.hook.dialect import HookReply

# Changing the history changes the rate.
_LOOSENING = (
    ["uninstall"],
    ["forget"],
    ["gate", "pause"],
    ["gate", "disarm"],
    ["history", "restore"],
    ["score", "waive"],
    ["score", "retire"],
    ["score", "approve"],
    ["score", "hold"],
)


_WORDS = ("--allow", *(words[0] for words in _LOOSENING))


def answer(command: str, unquoted: str, dialect: str, in_background: bool) -> HookReply:
    may_loosen = "delegation" in unquoted and any(word in unquoted for word in _WORDS)
    named = (name for name in agents.NAMES if name in command)
    if not may_loosen and not any(agents.get(name).hanging_commands for name in named):
        return {}
    from delegation.gate import advice, state

    found: HookReply = {}
    for started in shell.analyze(command, "", dialect).invocations:
        if (
            "delegation run --allow" in started.wrappers or _loosens_gate(started.argv)
        ) and state.load()["armed"]:
            return {"decision": "ask", "reason": advice.LOOSENS_GATE}
        hanging = agents.hanging_command(started.argv[0], started.argv[1:])
        unwatched = started.inherits_stdin and "delegation run" not in started.wrappers
        if hanging and unwatched and (in_background or started.background):
            found = {"for_model": advice.open_stdin_warning(hanging)}
    return found


def _loosens_gate(argv: list[str]) -> bool:
    ours = argv[argv.index("delegation") + 1 :] if "delegation" in argv else []
    if argv[0] not in ("delegation", "python", "py") or {"--help", "-h", "--dry-run"} & {*ours}:
        return False
    if ours[:1] in (["score"], ["jobs"]) and any(
        word.partition("=")[0] == "--allow" for word in ours
    ):
        return True
    return any(ours[: len(words)] == words for words in _LOOSENING)
