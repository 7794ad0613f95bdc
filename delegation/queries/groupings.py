"""What `--by` takes, each with its SQL."""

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
