"""Before a tool call: measure it, and warn or deny."""

from __future__ import annotations

from delegation.cache import snapshot
from delegation.cache.fingerprint import same_setup
from delegation.counting.calls import SHELL_TOOLS, count_call
from delegation.counting.paths import normalize
from delegation.counting.writes import LimitError, ShapeError
from delegation.gate.assessment import is_low, level_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from delegation.counting.writes import Write
    from delegation.hook.records import Answer, ToolCall

_STALE_SECONDS = 60


def answer(call: ToolCall) -> Answer:
    try:
        review = _review_command(call)
        if "decision" in review:
            return review
        judged = _judge(call)
    except (LimitError, ShapeError) as error:
        from delegation import faults

        faults.record("pre-tool input", error, disables_gate=False)
        return {}
    if review:
        judged["for_model"] = f"{judged.get('for_model', '')} {review['for_model']}".strip()
    return judged


def writes_of(call: ToolCall) -> list[Write]:
    return count_call(call["tool"], call["fields"], normalize(call["cwd"]))


def _review_command(call: ToolCall) -> Answer:
    fields, dialect = call["fields"], SHELL_TOOLS.get(call["tool"])
    command = fields.get("command") if isinstance(fields, dict) else None
    if not dialect or not isinstance(command, str):
        return {}
    plain = command.replace("'", "").replace('"', "").replace("\\", "")
    detaches = call["in_background"] or "&" in command.replace("&&", "").replace(">&", "")
    if not (detaches or "delegation" in plain):
        return {}
    from delegation.hook import review

    return review.answer(command, plain, dialect, call["in_background"])


def _judge(call: ToolCall) -> Answer:
    latest = snapshot.load()
    if not latest or snapshot.age() > _STALE_SECONDS or not same_setup(latest["fingerprint"]):
        from delegation.ingest import background

        background.start_refresh(retry_after=_STALE_SECONDS)
    if not latest:
        return {}
    limits = latest["settings"]["gate"]
    # The usual calls end here, with few imports. The verdict would say the same of them.
    if limits["scope"] == "all" and not is_low(level_of(latest["figures"]["overall"], limits)):
        return {}
    writes = writes_of(call)
    if sum(write.lines for write in writes) <= limits["small_lines"]:
        return {}
    from delegation.hook.large_call import LargeCall

    return LargeCall(call, writes).answer(latest)
