"""The clients that can supervise."""

from delegation.hook.claude import CLAUDE
from delegation.hook.dialect import Dialect


def every() -> dict[str, Dialect]:
    from delegation.hook.codex import CODEX

    return {dialect.agent: dialect for dialect in (CLAUDE, CODEX)}


def named_in(options: list[str]) -> Dialect:
    others = every().values() if set(options) - {"--plugin"} else ()
    return next((dialect for dialect in others if dialect.option in options), CLAUDE)
