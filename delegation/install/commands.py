"""Edit our part of a shell command to which the user may have added their own."""

import re

from delegation.hook.command import MODULE

_PYTHON = r"""(?:'(?:[^']|'\\'')*'|"[^"]*"|[^\s;&|(]+)"""
_OURS = rf"{_PYTHON}{re.escape(MODULE)}[\w-]+(?: --\w+)?(?: 2>/dev/null)?(?: \|\| true)?"


def with_ours(text: str, ours: str) -> str:
    return re.sub(_OURS, lambda _: ours, text)


def without_ours(text: str) -> str:
    """Return the user's part of a command, which is nothing if they added none."""
    if re.fullmatch(rf"\s*{_OURS}[\s;]*", text):
        return ""
    text = re.sub(rf"\s*(?:;|&&|\|\|?|\n)\s*{_OURS}|^\s*{_OURS}\s*(?:;|&&|\n)\s*", "", text)
    # Inside a substitution or before a pipe, something must still stand there.
    return with_ours(text, "true")
