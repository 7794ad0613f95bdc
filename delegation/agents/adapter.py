"""What the rest of the program knows about an agent, and about whoever made a call."""

import os

from delegation.system.files import folder_from_env

SUPERVISOR, DELEGATE, INDEPENDENT = "supervisor", "delegate", "independent"
# A delegate's, for a call that no supervisor was there for.
UNSUPERVISED = "unsupervised"
ROLES = (SUPERVISOR, DELEGATE, INDEPENDENT, UNSUPERVISED)
# How one agent starts another.
COMMAND, RUN, TERMINAL, MCP, SUBAGENT = "command", "run", "terminal", "mcp", "subagent"
TOP_TIER = 3
INTERACTIVE = "interactive"
INHERITED = "of how its session was started"


class AuthorTraits:
    """What a log says about whoever made a call. Unknown fields are empty."""

    __slots__ = ("agent", "launch", "main_model", "model", "originator", "subagent")

    def __init__(
        self,
        agent: str,
        model: str = "",
        subagent: bool = False,
        launch: str = "",
        originator: str = "",
        main_model: str = "",
    ) -> None:
        self.agent = agent
        self.model = model
        self.subagent = subagent
        # Claude's entrypoint or Codex's source; INTERACTIVE if a person drove another agent.
        self.launch = launch
        self.originator = originator
        self.main_model = main_model


def cost_tier(model: str) -> int:
    """Rank by price: not Claude, Haiku, Sonnet, any other Claude. A hidden one is the top."""
    name = model.lower()
    if "haiku" in name:
        return 1
    if "sonnet" in name:
        return 2
    is_hidden = not name or name.startswith("arn:")
    return TOP_TIER if is_hidden or "claude" in name or "opus" in name or "fable" in name else 0


class Agent:
    """The hook imports adapters, so all that is slow to import goes in the `reader` beside each."""

    # Also its program's name.
    name: str
    # Other names under which it is started, such as its package's.
    aliases: tuple[str, ...] = ()
    # Its home is `subfolder` in the folder that this variable names, or else in `default_folder`.
    variable: str
    default_folder: str
    subfolder = ""
    # One that can name a log anywhere else, and one that tells its commands its session's id.
    log_variable = ""
    session_variable = ""
    # Each folder under its home that holds logs, and how deep in it.
    folders: tuple[tuple[str, int], ...]
    # How the names of its logs end.
    suffixes: tuple[str, ...] = (".jsonl",)
    # Whether it is the supervisor unless something says otherwise.
    supervises = False
    # The `launch` of a session with no person in it, where the hook must know.
    headless_launch = ""
    # A pattern for what it prints just before its session's id.
    session_prefix = rb'"session_?id": ?"'
    # One for its subagents, where nothing shows which the user likes.
    cheap_model = ""
    # What `command` adds to its name.
    writing_options: tuple[str, ...] = ()
    # The command that goes on with a session, given its id.
    resume = ""
    # What resumes a session when it is added to a command that has no prompt, given the id.
    resume_options: tuple[str, ...] = ()
    # Its options that take no value, those that take several, and those that give the prompt or
    # choose a session. With these, a command's prompt can be told from its other words.
    flags: tuple[str, ...] = ()
    list_options: tuple[str, ...] = ()
    session_options: tuple[str, ...] = ()
    # What to tell the user when a run of it is cut short.
    service_note = ""
    # Commands that wait for ever on an open standard input, the full name first.
    hanging_commands: tuple[str, ...] = ()
    # If not, a reply's id is unique only among a session and its forks.
    has_unique_reply_ids = True
    # If so, a subagent has no session id but its parent's.
    subagents_share_session = False
    # Tells the log line of a call from those that only mention it.
    call_mark = b""

    def home(self) -> str:
        base = folder_from_env(self.variable) or os.path.expanduser(self.default_folder)
        return os.path.normpath(os.path.join(base, self.subfolder))

    def homes(self) -> list[str]:
        return [self.home()]

    def command(self, model: str, in_repository: bool) -> list[str]:
        """Return a command that reads a brief from standard input, and may write where it runs.

        `model` is empty where the agent's own default will do.
        """
        return [self.name, *self.writing_options, *(["--model", model] if model else [])]

    def is_started_by_program(self, author: AuthorTraits) -> bool:
        """Say whether the author's own log shows that a program started it."""
        return author.launch != INTERACTIVE

    def default_role(self, author: AuthorTraits, inherited: str) -> tuple[str, str]:
        """Return the role where no rule of the user's applies, and the reason.

        `inherited` is the role that its session has from a hand-off or a parent, if any.
        """
        if inherited:
            return inherited, INHERITED
        if self.is_started_by_program(author):
            return DELEGATE, "its log shows that a program started it"
        return INDEPENDENT, "its log shows that a person drove it"
