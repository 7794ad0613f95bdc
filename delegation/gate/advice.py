"""What the model and the user are told. Nothing from a log or a path goes into it."""

from __future__ import annotations

from delegation.phrases import percent, plural, threshold

TYPE_CHECKING = False
if TYPE_CHECKING:
    from delegation.gate.status import Gate
    from delegation.hook import Reply


def how_to_delegate(command: str) -> str:
    return (
        f"Delegate it: run `{command}` in Bash with the brief on standard input (a heredoc) and "
        "run_in_background set, since foreground commands time out. Then review the result."
    )


def _facts(gate: Gate, lines: int, limit: float) -> str:
    standing, scope = gate.standing, " in this project" * (gate.limits["scope"] == "project")
    return (
        f"This call hand-types {plural(lines, 'line')} while the delegation rate{scope} is "
        f"{percent(standing['rate'])} ({standing['delegate_lines']:,} delegated lines, "
        f"{standing['supervisor_lines']:,} typed), under {threshold(limit)}."
    )


def warning(gate: Gate, lines: int, tells_user: bool) -> Reply:
    facts = _facts(gate, lines, gate.limits["warn_below"])
    facts += f" It is only a warning, as {gate.obstacle}." if gate.obstacle else ""
    advice = how_to_delegate(gate.limits["delegate_command"]).replace(" it:", " the next one:")
    reply = context(f"{facts} {advice}")
    return {**reply, "systemMessage": f"delegation: {facts}"} if tells_user else reply


def denial(gate: Gate, lines: int) -> Reply:
    facts = _facts(gate, lines, gate.limits["block_below"])
    reason = (
        f"Denied; nothing was written. {facts} {how_to_delegate(gate.limits['delegate_command'])} "
        "Do not split the change or type it another way."
    )
    message = f"delegation denied a call. {facts} To let it through: `delegation gate pause 1h`."
    return {**decision("deny", reason), "systemMessage": message}


def context(text: str) -> Reply:
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": text}}


def decision(action: str, reason: str) -> Reply:
    """`action` is `deny` or `ask`. Never `allow`, which would skip the user's own prompt."""
    return {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": action,
            "permissionDecisionReason": reason,
        }
    }


LOOSENS_GATE = (
    "This command would lift the delegation gate that you armed. That is yours to decide."
)
OPEN_STDIN = (
    "`codex exec` waits for ever on an open standard input, and in the background nobody will see "
    "it. Start it as `delegation run -- codex exec ...`, which closes standard input and ends a "
    "stalled run, or add `</dev/null`."
)
