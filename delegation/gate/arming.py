"""Before arming: what the gate would have denied, and whether there is enough to go by."""

import time
from collections import defaultdict
from typing import NamedTuple

from delegation.agents.adapter import SUPERVISOR
from delegation.cache.snapshot import Rates
from delegation.config.settings import Settings, exclusions
from delegation.counting.paths import is_inside
from delegation.counting.writes import Write
from delegation.gate import session_limits, state, verdict
from delegation.phrases import duration, plural

DAYS_REPLAYED = 14
_MIN_DAYS = 3


class PastCall(NamedTuple):
    """A large call of the supervisor's, with the figures of its moment."""

    # In seconds.
    at: float
    session: str
    cwd: str
    root: str
    writes: list[Write]
    rates: Rates
    ever_delegated: bool

    def is_delegable(self, path: str) -> bool:
        """Say whether a delegate could write there, by the path alone, since folders change."""
        return not path or is_inside(path, self.root) or is_inside(path, self.cwd)


class PastUsage(NamedTuple):
    calls: int
    days_with_data: int
    delegate_lines: int
    supervisor_lines: int
    large_calls: list[PastCall]


def would_have_denied(calls: list[PastCall], settings: Settings) -> int:
    limits, excluding = settings["gate"], exclusions(settings)
    denials: dict[str, list[float]] = defaultdict(list)
    for call in calls:
        size = verdict.size_of(call.writes, excluding, call.cwd, call.root, call.is_delegable)
        capped = session_limits.is_capped(denials[call.session], limits["max_denials"], call.at)
        situation = verdict.Situation(armed=True, ever_delegated=call.ever_delegated, capped=capped)
        action, _ = verdict.decide(SUPERVISOR, size, call.rates, limits, situation)
        if action == verdict.DENY:
            denials[call.session].append(call.at)
    return sum(map(len, denials.values()))


def reason_not_to_arm(evidence: PastUsage, settings: Settings) -> str:
    """Say why the gate should not be armed yet, or nothing."""
    if evidence.days_with_data < _MIN_DAYS:
        days = plural(evidence.days_with_data, "day")
        return f"there is data for {days}, and it takes {_MIN_DAYS}"
    if not evidence.delegate_lines or not evidence.supervisor_lines:
        side = "supervisor" if evidence.delegate_lines else "delegate"
        return f"the {side} side is at zero, so its logs may be missing (see `delegation doctor`)"
    now = state.load()
    waited = time.time() - now["changed_at"]
    differs = now["changed"] and now["definition"] != state.rate_definition(settings)
    if differs and waited < _MIN_DAYS * 86400:
        return (
            f"the definition changed {duration(waited)} ago ({', '.join(now['changed'])}); "
            f"watch the new figure for {_MIN_DAYS} days first"
        )
    return ""
