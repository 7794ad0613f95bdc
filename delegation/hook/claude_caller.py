"""Who is calling from Claude Code, and how that caller can delegate."""

import os

from delegation.agents.adapter import DELEGATE, TOP_TIER, AuthorTraits, cost_tier
from delegation.agents.claude import AGENT
from delegation.agents.claude.setup import Setup, project_of
from delegation.cache.snapshot import Route, Supervisor
from delegation.gate.caller import Advice, Caller
from delegation.hook import quickjson, transcripts
from delegation.hook.dialect import Payload, folder, text_field
from delegation.system import programs

# From this version on, a subagent's calls say that they are.
_NAMES_SUBAGENTS = (2, 1, 69)
_IN_BACKGROUND = "Set run_in_background to true and timeout to 7200000"


def preapproved_command() -> str:
    """Return the command that starts only the user's delegate, so that a rule for it is safe."""
    return programs.command_line(programs.delegation_command(), "delegate")


class _Caller(Caller):
    def __init__(self, author: AuthorTraits, project: str) -> None:
        super().__init__(author)
        self._setup = Setup(project, quickjson.loads)

    def to_run(self, command: str) -> Advice:
        setup, fixed = self._setup, preapproved_command()
        if setup.is_sandboxed:
            return self._to_run_unsandboxed(command)
        if setup.has_rule("allow", "Bash", fixed) and not setup.has_rule("allow", "Bash", command):
            command = fixed
        if setup.has_rule("deny", "Bash", command):
            return Advice(
                obstacle="a permission rule of Claude Code's denies the delegate's command"
            )
        given = "with the brief on standard input as a heredoc"
        return Advice(f"run `{command}` in Bash, {given}. {_IN_BACKGROUND}", command)

    def _to_run_unsandboxed(self, command: str) -> Advice:
        """Advise a plain command, since one with a heredoc or a redirect stays in the sandbox."""
        name = f"brief-{os.urandom(3).hex()}.md"
        brief = programs.command_line(os.path.join(os.environ.get("TMPDIR") or "/tmp", name))
        ways = [f"{preapproved_command()} --stdin {brief}"]
        if " -- " in command and " && " not in command:
            ways.append(command.replace(" -- ", f" --stdin {brief} -- ", 1))
        for way in filter(self._setup.leaves_sandbox, ways):
            steps = f"write the brief to {brief} with the Write tool, and run `{way}` in Bash"
            return Advice(f"{steps}, adding nothing to it. {_IN_BACKGROUND}", way)
        fix = "`delegation install` offers an exception"
        return Advice(obstacle=f"Claude Code's sandbox would stop the delegate ({fix})")

    def to_spawn(self, route: Route) -> Advice:
        is_own = route["agent"] == AGENT.name
        is_cheaper = is_own and cost_tier(route["model"]) < cost_tier(self.author.model)
        if not is_cheaper or self.author.subagent or self._setup.has_rule("deny", "Agent"):
            return Advice(obstacle="this caller cannot start a cheaper subagent")
        model = "haiku" if "haiku" in route["model"].lower() else "sonnet"
        chosen = f'subagent_type "general-purpose" and model "{model}"'
        return Advice(f"call the Agent tool with {chosen}, and the brief as its prompt")


def from_past_session(session: Supervisor | None, cwd: str) -> Caller:
    model, launch = (session["model"], session["launch"]) if session else ("opus", "")
    caller = _Caller(AuthorTraits(AGENT.name, model, False, launch), project_of(cwd))
    caller.doubt = _too_old(session["client_version"]) if session else ""
    return caller


def from_payload(payload: Payload) -> Caller:
    project = os.environ.get("CLAUDE_PROJECT_DIR") or folder(payload)
    given, helper = text_field(payload, "model"), text_field(payload, "agent_id")
    log = text_field(payload, "transcript_path")
    main_model, version = (given, "") if given and not helper else _logged_model(log)
    # Before its first reply, only the way in which it was started tells a session's model.
    started = _Started() if cost_tier(main_model) < TOP_TIER or not main_model else None
    if started and not main_model:
        main_model = started.model or Setup(project, quickjson.loads).model
        # An alias that does not name a model stands for the account's best.
        main_model = "" if main_model in ("default", "best") else main_model
    model = main_model
    if helper:
        own_log = os.path.join(log.removesuffix(".jsonl"), "subagents", f"agent-{helper}.jsonl")
        model = given or _logged_model(own_log)[0]
    launch = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "")
    caller = _Caller(AuthorTraits(AGENT.name, model, bool(helper), launch, "", main_model), project)
    is_handed_off = started and started.by_claude and cost_tier(main_model) < TOP_TIER
    may_be_cheap = helper and not (model and (main_model or launch != AGENT.headless_launch))
    if is_handed_off or may_be_cheap or "DELEGATION_JOB" in os.environ:
        caller.inherited = DELEGATE
    if helper and payload.get("agent_type") != "general-purpose":
        caller.doubt = "this subagent may have no tool with which to delegate"
    elif "tool_name" in payload and not given:
        caller.doubt = _too_old(version) if model else "Claude Code did not say who is calling"
    return caller


def _logged_model(log: str) -> tuple[str, str]:
    """Return the model of the log's latest reply, and the client's version."""
    for record in transcripts.latest_records(log, "assistant"):
        model = transcripts.field(record, "message", "model")
        if isinstance(model, str) and model != "<synthetic>":
            return model, str(transcripts.field(record, "version") or "")
    return "", ""


def _too_old(version: str) -> str:
    numbers = tuple(int(part) for part in version.split(".") if part.isdecimal())
    if numbers and numbers < _NAMES_SUBAGENTS:
        return "this version of Claude Code does not say whether a subagent is calling"
    return ""


class _Started:
    """How the client's own process was started."""

    def __init__(self) -> None:
        arguments: list[str] = []
        self.by_claude = False
        if (pid := os.environ.get("CLAUDE_PID", "")).isdecimal():
            import psutil

            try:
                arguments = psutil.Process(int(pid)).cmdline()
                self.by_claude = "CLAUDECODE" in psutil.Process(int(pid)).environ()
            except psutil.Error:
                pass
        words = [part for word in arguments for part in word.split("=", 1)]
        named = words[words.index("--model") + 1 :][:1] if "--model" in words else []
        self.model = named[0] if named else os.environ.get("ANTHROPIC_MODEL", "")
