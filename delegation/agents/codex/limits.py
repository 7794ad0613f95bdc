"""What Codex logs about its account's quota."""

from typing import Any

from msgspec import Struct

from delegation.agents.collector import milliseconds
from delegation.agents.rows import QuotaRow

# Its shortest limit, which stands in where a record names none.
_USUAL_MINUTES = 300
_MAX_MINUTES = 366 * 1440


class _Window(Struct, gc=False):
    used_percent: float | None = None
    window_minutes: int | None = None
    resets_at: Any = None
    resets_in_seconds: int | None = None


class RateLimits(Struct, gc=False):
    primary: _Window | None = None
    secondary: _Window | None = None
    rate_limit_reached_type: Any = None


def refusal_row(context: int, at: int) -> QuotaRow:
    return QuotaRow(context, at, 0, 100, at + _USUAL_MINUTES * 60_000)


def quota_rows(limits: RateLimits, context: int, at: int) -> list[QuotaRow]:
    found = [refusal_row(context, at)] if limits.rate_limit_reached_type else []
    for window in (limits.primary, limits.secondary):
        if window and window.used_percent is not None:
            minutes = min(abs(window.window_minutes or _USUAL_MINUTES), _MAX_MINUTES)
            given = window.resets_at
            resets = milliseconds(given * 1000 if type(given) is int else given)
            seconds = min(abs(window.resets_in_seconds or minutes * 60), minutes * 60)
            found.append(
                QuotaRow(context, at, minutes, window.used_percent, resets or at + seconds * 1000)
            )
    return found
