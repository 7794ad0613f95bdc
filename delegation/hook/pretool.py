"""Before a tool call: measure it, and warn or deny."""

from delegation.counting.calls import SHELL_TOOLS, count_call
from delegation.counting.paths import normalize
from delegation.counting.writes import LimitError, ShapeError, Write
from delegation.hook import attempt, low_rate
from delegation.hook.dialect import Dialect, HookReply, Payload, ToolCall


def answer(dialect: Dialect, payload: Payload) -> HookReply:
    call = dialect.tool_call(payload)
    try:
        review = _review_command(call)
        if "decision" in review:
            return review
        judged = _judge(call, dialect, payload)
    except (LimitError, ShapeError) as error:
        from delegation import faults

        faults.record("pre-tool input", error, disables_gate=False)
        return {}
    if review:
        judged["for_model"] = f"{judged.get('for_model', '')} {review['for_model']}".strip()
    return judged


def writes_of(call: ToolCall) -> list[Write]:
    return count_call(call["tool"], call["fields"], normalize(call["cwd"]))


def _review_command(call: ToolCall) -> HookReply:
    fields, dialect = call["fields"], SHELL_TOOLS.get(call["tool"])
    command = fields.get("command") if isinstance(fields, dict) else None
    if not dialect or not isinstance(command, str):
        return {}
    plain = command.replace("'", "").replace('"', "").replace("\\", "")
    detaches = call["in_background"] or "&" in command.replace("&&", "").replace(">&", "")
    if not (detaches or "delegation" in plain):
        return {}
    from delegation.hook import command_checks

    return command_checks.answer(command, plain, dialect, call["in_background"])


def _judge(call: ToolCall, dialect: Dialect, payload: Payload) -> HookReply:
    latest = low_rate.if_rate_may_be_low()
    if not latest:
        return {}
    writes, judged = writes_of(call), None
    if sum(write.added for write in writes) > latest["settings"]["gate"]["small_lines"]:
        from delegation.hook.large_call import LargeCall

        judged = LargeCall(call, writes, dialect.caller(payload)).answer(latest)
    if not (judged and "decision" in judged) and attempt.may_be_delegating(call, latest):
        attempt.record_if_delegating(call, latest)
    return judged or {}
