"""Whether to stay silent, warn or deny. A wrong denial is the worst outcome, so doubt warns."""

from delegation.agents.adapter import SUPERVISOR
from delegation.counting.prose_paths import is_prose
from delegation.gate.assessment import GOOD, LOW, UNJUDGED, assess, level_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from delegation.cache.snapshot import Rates
    from delegation.config.schema import GateSettings
    from delegation.counting.exclusions import Exclusions
    from delegation.counting.writes import Write

SILENT, WARN, DENY = "silent", "warn", "deny"


class CallSize:
    """A call's lines: all that count, the added ones of code, and those a delegate could write."""

    __slots__ = ("code", "counted", "path", "sure")

    def __init__(self, counted: int = 0, code: int = 0, sure: int = 0, path: str = "") -> None:
        self.counted = counted
        self.code = code
        self.sure = sure
        self.path = path


class Situation:
    """Everything else that bears on a verdict."""

    __slots__ = ("armed", "capped", "ever_delegated", "merging", "obstacle", "paused")

    def __init__(
        self,
        *,
        armed: bool = False,
        paused: bool = False,
        ever_delegated: bool = True,
        obstacle: str = "",
        merging: bool = False,
        capped: bool = False,
    ) -> None:
        self.armed = armed
        self.paused = paused
        self.ever_delegated = ever_delegated
        # Why the figure cannot be trusted, or the delegate cannot be used, just now.
        self.obstacle = obstacle
        self.merging = merging
        self.capped = capped


def size_of(
    writes: Iterable[Write],
    exclusions: Exclusions,
    cwd: str,
    root: str,
    is_delegable: Callable[[str], bool],
) -> CallSize:
    size = CallSize()
    for write in writes:
        path, excluded = exclusions.judge(write.channel, write.paths, cwd, root)
        if excluded:
            continue
        size.counted += write.lines
        if not is_prose(path):
            size.code += write.added
            size.path = size.path or path
            if write.visible and is_delegable(path):
                size.sure += write.added
    return size


def decide(
    role: str, size: CallSize, rates: Rates, limits: GateSettings, situation: Situation
) -> tuple[str, str]:
    """Return SILENT, WARN or DENY, and the reason why it is no stricter."""
    level = level_of(rates, limits)
    if role != SUPERVISOR:
        return SILENT, "the caller is no supervisor"
    if situation.paused:
        return SILENT, "it is paused"
    if not situation.ever_delegated:
        return SILENT, "no delegate has written a line yet"
    if level == UNJUDGED:
        return SILENT, f"fewer than {limits['min_lines']:,} lines have been written"
    if level == GOOD:
        return SILENT, "the rate is high enough"
    if size.code <= limits["small_lines"]:
        return SILENT, "the call is small, or prose"
    if level == LOW:
        return WARN, "the rate is not low enough"
    if not situation.armed:
        return WARN, "blocking is not armed"
    if situation.obstacle:
        return WARN, situation.obstacle
    if size.sure <= limits["small_lines"]:
        return WARN, "the call shows no large write that a delegate could make"
    if situation.merging:
        return WARN, "a merge or rebase is under way"
    if assess(rates["today_rate"], rates["today_lines"], limits) == GOOD:
        return WARN, "today's own rate is high enough"
    if situation.capped:
        return WARN, "this session has had its share of denials"
    return DENY, ""
