"""What adding rows has changed, so that what was derived from the others can stand."""

# Later than any time.
NEVER = 1 << 62


class Changes:
    def __init__(self, since: int = NEVER) -> None:
        # Those that gained a row.
        self.tables: set[str] = set()
        # No call, sign or activity before this time is new, or has a new copy or result.
        self.since = since
