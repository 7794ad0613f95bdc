"""The metrics, and why each reference misleads."""

from typing import NamedTuple


class Metric(NamedTuple):
    unit: str
    caveat: str
    # Which counted writes it keeps.
    condition: str = "true"


METRICS = {
    "lines": Metric("lines", "The real rate: every line that either side typed."),
    "code-lines": Metric(
        "lines",
        "Leaves out prose on both sides, since plans and docs are the supervisor's job.",
        "kind <> 'prose'",
    ),
    "accepted-lines": Metric(
        "lines",
        "Leaves out the lines of runs that their checks rejected.",
        "verdict <> 'rejected'",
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


def is_of_usage(metric: str) -> bool:
    return metric in METRICS and METRICS[metric].unit != "lines"


# What `--by` takes, as SQL.
GROUPINGS = {
    "day": "day::VARCHAR",
    "week": "date_trunc('week', day)::DATE::VARCHAR",
    "month": "strftime(day, '%Y-%m')",
    **{name: name for name in ("project", "supervisor", "session", "agent", "model")},
    **{name: name for name in ("channel", "kind", "file", "host")},
}
# A reply belongs to no file.
USAGE_GROUPINGS = [name for name in GROUPINGS if name not in ("channel", "kind", "file")]
CALENDAR_GROUPINGS = ("day", "week", "month")
