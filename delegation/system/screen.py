"""What standard output can show. A stored answer holds for as long as none of this changes."""

import os
import sys

_USUAL_WIDTH = 80


def width() -> int:
    """Return the terminal's width, also in a pipe, where a pager or `grep` will show the text."""
    if (chosen := os.environ.get("COLUMNS", "")).isdecimal():
        return int(chosen) or _USUAL_WIDTH
    for stream in range(3):
        try:
            return os.get_terminal_size(stream).columns or _USUAL_WIDTH
        except OSError:
            continue
    return _USUAL_WIDTH


def shows_styles() -> bool:
    is_asked = bool(os.environ.get("FORCE_COLOR")) or sys.stdout.isatty()
    return is_asked and os.environ.get("TERM") != "dumb"


def shows_colours() -> bool:
    return shows_styles() and not os.environ.get("NO_COLOR")


def shows_blocks() -> bool:
    return (sys.stdout.encoding or "utf-8").lower().startswith("utf")
