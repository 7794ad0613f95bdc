"""The metrics that a rate can be measured by, and why all but the first mislead."""

from typing import NamedTuple


class Metric(NamedTuple):
    unit: str
    caveat: str
    # In SQL, which counted writes it keeps.
    condition: str = "true"


METRICS = {
    "lines": Metric("lines", "The real rate: every line that either side typed."),
    "code-lines": Metric(
        "lines",
        "Leaves out prose on both sides, since plans and docs are the supervisor's job.",
        "kind <> 'prose'",
    ),
    "accepted-lines": Metric(
        "lines", "Leaves out the lines of runs that their checks rejected.", "verdict <> 'rejected'"
    ),
    "patch-lines": Metric(
        "lines",
        "Too low: misses all that a delegate writes with other tools or through the shell.",
        "(role <> 'delegate' OR channel = 'patch')",
    ),
    "edit-tools": Metric(
        "lines",
        "Usually too high: misses the heredocs and programs that a supervisor types in the shell.",
        "channel NOT IN ('shell-file', 'inline')",
    ),
    "tokens": Metric("tokens", "Usually too low: a supervisor's talk and planning are tokens too."),
    "cost": Metric(
        "cost", "Lowest where delegating pays best, since a cheap delegate costs little."
    ),
}
LANDED = "landed"
LANDED_CAVEAT = "Saturates, and can pass 100%: delegates rewrite lines that never reach a commit."


def needs_usage(metric: str) -> bool:
    """Say whether a metric is worked out from tokens, and not from lines."""
    return metric in METRICS and METRICS[metric].unit != "lines"
