"""Who is a supervisor, who a delegate, and who neither."""

from __future__ import annotations

from delegation import agents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from delegation.agents.adapter import Author

    Rules = Sequence[Mapping[str, object]]


def role_of(author: Author, rules: Rules = (), parent_role: str = "") -> str:
    return chosen_role(author, rules) or agents.get(author.agent).default_role(author, parent_role)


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
