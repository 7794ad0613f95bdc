"""Who is calling from Codex, and how that caller can delegate."""

import os

from delegation.agents.adapter import DELEGATE, AuthorTraits
from delegation.agents.codex import AGENT
from delegation.cache.snapshot import Route, Supervisor
from delegation.gate.caller import Advice, Caller
from delegation.gate.roles import Rules
from delegation.hook.dialect import Payload, text_field
from delegation.hook.transcripts import field, first_record, latest_records

_WAIT = "Use write_stdin to wait for it to end"


class _Caller(Caller):
    # In a code-mode cell, the calls before this one have taken effect.
    refusal = "This write was denied."
    shares_path = False

    def __init__(self, author: AuthorTraits, sandbox: object, approvals: object) -> None:
        super().__init__(author)
        self._is_sandboxed = sandbox != "danger-full-access"
        self._may_ask = approvals != "never"

    def role(self, rules: Rules) -> str:
        """Return the role. Hooks run in every Codex, and speak only to a person's own thread."""
        return self.inherited or super().role(rules)

    def to_run(self, command: str) -> Advice:
        steps = f"run `{command}` in the shell, with the brief on standard input as a heredoc"
        if not self._is_sandboxed:
            return Advice(f"{steps}. {_WAIT}", command)
        if not self._may_ask:
            return Advice(obstacle="Codex's sandbox would stop the delegate, and approvals are off")
        escalate = 'Set sandbox_permissions to "require_escalated", with a justification'
        return Advice(f"{steps}. {escalate}. {_WAIT}", command)

    def to_spawn(self, route: Route) -> Advice:
        if route["agent"] != AGENT.name:
            return Advice(obstacle=f"Codex cannot start a subagent of {route['agent']}'s")
        return Advice(f"spawn a sub-agent on the model {route['model']}, with a brief")


def from_past_session(session: Supervisor | None) -> Caller:
    author = AuthorTraits(AGENT.name, "", False, "cli", AGENT.terminal_originator)
    if session:
        author = AuthorTraits(
            AGENT.name, session["model"], False, session["launch"], session["originator"]
        )
    return _Caller(author, *AGENT.usual_policies())


def from_payload(payload: Payload) -> Caller:
    log = text_field(payload, "transcript_path")
    header = field(first_record(log), "payload")
    source, originator = field(header, "source"), str(field(header, "originator") or "")
    turn = field(next(latest_records(log, "turn_context"), None), "payload")
    policies = (field(turn, "sandbox_policy", "type"), field(turn, "approval_policy"))
    author = AuthorTraits(AGENT.name, text_field(payload, "model"), False, str(source), originator)
    caller = _Caller(author, *(policies if turn else AGENT.usual_policies()))
    if payload.get("agent_id") or "DELEGATION_JOB" in os.environ or not isinstance(source, str):
        caller.inherited = DELEGATE
    return caller
