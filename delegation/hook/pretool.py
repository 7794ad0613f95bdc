"""Before a tool call: measure it, and warn or deny."""

from __future__ import annotations

from delegation.cache import snapshot
from delegation.cache.fingerprint import same_setup
from delegation.counting import shell
from delegation.counting.calls import SHELL_TOOLS, count_call
from delegation.counting.paths import normalize
from delegation.counting.writes import LimitError, ShapeError
from delegation.hook import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from delegation.counting.writes import Write
    from delegation.hook import Payload, Reply

_STALE_SECONDS = 60


def reply(payload: Payload) -> Reply | None:
    try:
        asks, advice = _review_command(payload)
        answer = asks or _judge(payload)
    except (LimitError, ShapeError) as error:
        from delegation import faults

        faults.record("pre-tool input", error, disables_gate=False)
        return None
    if advice and not asks:
        from delegation.gate import advice as messages

        answer = answer or messages.context("")
        output = answer["hookSpecificOutput"]
        output["additionalContext"] = f"{output.get('additionalContext', '')} {advice}".strip()
    return answer


def measurements(payload: Payload) -> Reply:
    """For `doctor`: the lines that this process counts in each of several hook inputs."""
    return {"lines": [sum(write.lines for write in _writes(call)) for call in payload["calls"]]}


def _writes(payload: Payload) -> list[Write]:
    cwd = normalize(text(payload, "cwd"))
    return count_call(text(payload, "tool_name"), payload.get("tool_input"), cwd)


def _review_command(payload: Payload) -> tuple[Reply | None, str]:
    """A question for the user if the command lifts the gate, and advice if it may hang."""
    fields, dialect = payload.get("tool_input"), SHELL_TOOLS.get(text(payload, "tool_name"))
    if not dialect or not isinstance(fields, dict):
        return None, ""
    command = text(fields, "command")
    plain = command.replace("'", "").replace('"', "").replace("\\", "")
    may_loosen = "delegation" in plain and ("gate" in plain or "uninstall" in plain)
    detached = fields.get("run_in_background") is True
    if not may_loosen and not ("codex" in command and (detached or "&" in command)):
        return None, ""
    from delegation.gate import advice as messages
    from delegation.gate import state as gate

    advice = ""
    for started in shell.analyze(command, "", dialect).invocations:
        if _loosens_gate(started.argv) and gate.load()["armed"]:
            return messages.decision("ask", messages.LOOSENS_GATE), ""
        is_codex_exec = started.argv[0].endswith("codex") and {"exec", "e"} & {*started.argv}
        unwatched = started.inherits_stdin and "delegation run" not in started.wrappers
        if is_codex_exec and unwatched and (detached or started.background):
            advice = messages.OPEN_STDIN
    return None, advice


def _loosens_gate(argv: list[str]) -> bool:
    ours = argv[argv.index("delegation") + 1 :] if "delegation" in argv else []
    if argv[0] not in ("delegation", "python", "py") or {"--help", "-h", "--dry-run"} & {*ours}:
        return False
    return ours[:1] == ["uninstall"] or ours[:2] in (["gate", "pause"], ["gate", "disarm"])


def _judge(payload: Payload) -> Reply | None:
    latest = snapshot.load()
    if not latest or snapshot.age() > _STALE_SECONDS or not same_setup(latest["basis"]):
        from delegation.ingest import background

        background.start_refresh(retry_after=_STALE_SECONDS)
    if not latest:
        return None
    limits, rate = latest["settings"]["gate"], latest["figures"]["overall"]["rate"]
    # The usual calls end here, with few imports. The verdict would say the same of them.
    if limits["scope"] == "all" and (rate is None or rate >= limits["warn_below"]):
        return None
    writes = _writes(payload)
    if sum(write.lines for write in writes) <= limits["small_lines"]:
        return None
    from delegation.hook.large_call import LargeCall

    return LargeCall(payload, writes).answer(latest)
