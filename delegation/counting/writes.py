"""What the counter returns, and the limits past which it refuses."""

# The channel of a delegate that is counted by its run's diff.
DIFF = "diff"

MAX_COMMAND_CHARACTERS = 8 << 20
MAX_PIECES = 250_000
MAX_NESTING = 64
MAX_DIFF_LINES = 200_000


class LimitError(ValueError):
    """The call is past a documented limit and was not counted."""


class ShapeError(ValueError):
    """A known tool's input lacks the fields that hold its text."""


def check_nesting_limit(depth: int) -> None:
    if depth > MAX_NESTING:
        raise LimitError(f"a command nested more than {MAX_NESTING} deep")


def check_piece_limit(count: int) -> None:
    if count > MAX_PIECES:
        raise LimitError(f"a command of more than {MAX_PIECES:,} words, quotes and operators")


# A plain class: importing dataclasses would double the hook's run time.
class Write:
    """One piece of typed text and the files that it reached."""

    __slots__ = ("added", "channel", "must_apply", "origin", "paths", "removed", "visible")

    def __init__(
        self,
        channel: str,
        added: int,
        removed: int = 0,
        paths: tuple[str, ...] = (),
        *,
        origin: str = "",
        must_apply: bool = True,
        visible: bool = True,
    ) -> None:
        self.channel = channel
        self.added = added
        self.removed = removed
        self.paths = paths
        # How it was typed, for explanations. Never stored.
        self.origin = origin
        # False for shell text, which counts once the command ran, whatever its exit code.
        self.must_apply = must_apply
        # False for an inline program that shows no sign of writing a file.
        self.visible = visible

    @property
    def lines(self) -> int:
        return self.added + self.removed

    def __repr__(self) -> str:
        return f"Write({self.channel!r}, {self.added}, {self.removed}, {self.paths!r})"
