"""Who is a supervisor, who a delegate, and who neither."""

from delegation import agents
from delegation.agents.adapter import DELEGATE, SUPERVISOR, TOP_TIER, cost_tier

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from delegation.agents.adapter import AuthorTraits

type Rules = Sequence[Mapping[str, object]]


def role_of(author: AuthorTraits, rules: Rules = (), inherited: str = "") -> str:
    return role_and_reason(author, rules, inherited)[0]


def role_and_reason(author: AuthorTraits, rules: Rules, inherited: str) -> tuple[str, str]:
    if chosen := chosen_role(author, rules):
        return chosen, "of a [[roles]] rule in your settings"
    return agents.get(author.agent).default_role(author, inherited)


def role_when_handed_off(delegate: AuthorTraits, supervisor_model: str) -> str:
    """Return the role of whoever was handed work. The same model, or the dearest, saves nothing."""
    # Only for an agent that supervises does an unnamed model mean its default, the dearest.
    is_known = bool(delegate.model) or agents.get(delegate.agent).supervises
    is_same = _plain_model(delegate.model) == _plain_model(supervisor_model)
    return (
        SUPERVISOR if is_known and (is_same or cost_tier(delegate.model) == TOP_TIER) else DELEGATE
    )


def _plain_model(model: str) -> str:
    """Reduce `anthropic/claude-sonnet-5.6` and `claude-sonnet-5-6[1m]` to one name."""
    return model.lower().rpartition("/")[2].partition("[")[0].replace(".", "-")


def chosen_role(author: AuthorTraits, rules: Rules) -> str:
    """Return the role that the user's first matching rule gives, or nothing."""
    for rule in rules:
        if all(_matches(key, wanted, author) for key, wanted in rule.items() if key != "role"):
            return str(rule["role"])
    return ""


def _matches(key: str, wanted: object, author: AuthorTraits) -> bool:
    actual = getattr(author, "launch" if key == "entrypoint" else key)
    if key == "subagent":
        return bool(actual == wanted)
    pattern, name = str(wanted).lower(), actual.lower()
    if "*" in pattern or "?" in pattern:
        from fnmatch import fnmatchcase

        return fnmatchcase(name, pattern)
    return pattern in name if key == "model" else bool(pattern == name)
