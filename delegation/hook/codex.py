"""Codex's dialect."""

from delegation.hook.dialect import Dialect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from delegation.cache.snapshot import Supervisor
    from delegation.gate.caller import Caller
    from delegation.hook.dialect import HookReply, Payload, ToolCall


class _Codex(Dialect):
    agent = "codex"
    title = "Codex"
    option = "--codex"
    matcher = "^(apply_patch|Bash|mcp__.*)$"

    def hooks_file(self, project: str = "") -> str:
        from delegation.agents.codex import AGENT

        return AGENT.hooks_file(project)

    def caller(self, payload: Payload) -> Caller:
        from delegation.hook import codex_caller

        return codex_caller.from_payload(payload)

    def caller_like(self, session: Supervisor | None, cwd: str) -> Caller:
        from delegation.hook import codex_caller

        return codex_caller.from_past_session(session)

    def tool_call(self, payload: Payload) -> ToolCall:
        call = super().tool_call(payload)
        if call["tool"] == "apply_patch" and isinstance(call["fields"], dict):
            call["fields"] = {"input": call["fields"].get("command")}
        elif call["tool"] == "Bash" and call["cwd"][1:2] == ":":
            call["tool"] = "PowerShell"
        return call

    def reply(self, event: str, answer: HookReply) -> dict[str, object]:
        # Codex cannot put a call to the user, and would let it through.
        if answer.get("decision") == "ask":
            reason = "Only the user may do this while the delegation gate is armed. Ask them to."
            answer = {"decision": "deny", "reason": reason}
        # A code-mode cell that catches the error loses the reason, but not the context.
        if "reason" in answer:
            answer["for_model"] = answer["reason"]
        return super().reply(event, answer)


CODEX = _Codex()
