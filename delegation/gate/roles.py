"""Who is a supervisor, who a delegate, and who neither."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    Rules = Sequence[Mapping[str, object]]

SUPERVISOR, DELEGATE, INDEPENDENT = ROLES = ("supervisor", "delegate", "independent")
TOP_TIER = 3
HEADLESS = "sdk-cli"
INTERACTIVE = "interactive"

_PROGRAM_SOURCES = ("exec", "mcp", "")
_PROGRAM_ORIGINATORS = ("Claude Code", "codex_exec", "codex_sdk_ts")


class Author:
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


def tier(model: str) -> int:
    """Rank by price: not Claude, Haiku, Sonnet, any other Claude. Unknown ranks as the top."""
    name = model.lower()
    if "haiku" in name:
        return 1
    if "sonnet" in name:
        return 2
    return TOP_TIER if not name or "claude" in name or "opus" in name else 0


def role_of(author: Author, rules: Rules = (), parent_role: str = "") -> str:
    if chosen := chosen_role(author, rules):
        return chosen
    if author.agent == "claude":
        main_tier = tier(author.main_model if author.subagent else author.model)
        headless = author.launch == HEADLESS and main_tier < TOP_TIER
        return DELEGATE if headless or tier(author.model) < main_tier else SUPERVISOR
    if parent_role:
        return parent_role
    if author.agent == "codex":
        by_program = author.launch != "cli" and author.originator in _PROGRAM_ORIGINATORS
        return DELEGATE if by_program or author.launch in _PROGRAM_SOURCES else INDEPENDENT
    return INDEPENDENT if author.launch == INTERACTIVE else DELEGATE


def chosen_role(author: Author, rules: Rules) -> str:
    """The role that the user's first matching rule gives, or nothing."""
    for rule in rules:
        if all(_matches(key, wanted, author) for key, wanted in rule.items() if key != "role"):
            return str(rule["role"])
    return ""


def _matches(key: str, wanted: object, author: Author) -> bool:
    actual = getattr(author, key)
    if key == "subagent":
        return bool(actual == wanted)
    pattern, name = str(wanted).lower(), actual.lower()
    if "*" in pattern or "?" in pattern:
        from fnmatch import fnmatchcase

        return fnmatchcase(name, pattern)
    return pattern in name if key == "model" else bool(pattern == name)
