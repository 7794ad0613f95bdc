"""Rule out, without parsing, the commands that name no way to write. In doubt, say yes."""

from __future__ import annotations

from delegation.counting.shell.programs import INTERPRETERS, NESTED_SHELLS, PATCH_TOOLS

_SEPARATORS = b"\t\n|&;()<>{}`$=/,:"
_CAPITALS = bytes(range(ord("A"), ord("Z") + 1))
_TO_WORDS = bytes.maketrans(_SEPARATORS + _CAPITALS, b" " * len(_SEPARATORS) + _CAPITALS.lower())
_QUOTES_AND_VERSIONS = b"'\"\\0123456789."
_MAX_MESSAGES = 8
_NOT_TO_FILES = (b">&1", b">/dev/null", b"> /dev/null")
# How agents pass commit messages: most heredocs, and prose that can name any program.
_MESSAGE_OPENERS = ('-m "$(cat ', '--body "$(cat ', "commit -F - ", "commit -q -F - ")


def _words(*names: str) -> frozenset[bytes]:
    return frozenset(f"{name}{suffix}".encode() for name in names for suffix in ("", "exe"))


_INTERPRETERS = _words(*INTERPRETERS)
_ALWAYS = _words(*PATCH_TOOLS, "pwsh", "powershell")
_PRINTERS = _words("echo", "printf")
_SED = _words("sed", "gsed")
_READERS = _INTERPRETERS | _words(
    *NESTED_SHELLS, "tee", "patch", "apply", "eval", "ssh", "source", "uv"
)
_NOTABLE = _INTERPRETERS | _ALWAYS | _PRINTERS | _SED
_LONG_PROGRAM_OPTIONS = _words("--eval", "--print", "eval")


def may_write(command: str) -> bool:
    if "<<" in command:
        command = _without_messages(command)
    has_text = "<<" in command
    if "$'" in command:
        # In a nested script, an escape would hide the name that follows it.
        command = command.replace("\\n", " ").replace("\\t", " ")
    plain = command.encode("utf-8", "replace")
    spaced = plain.translate(_TO_WORDS, _QUOTES_AND_VERSIONS)
    words = spaced.split()
    named = _NOTABLE.intersection(words)
    if not (named or has_text):
        return False
    if has_text or not named.isdisjoint(_PRINTERS):
        if not _READERS.isdisjoint(words):
            return True
        if b">" in plain and plain.count(b">") > sum(map(plain.count, _NOT_TO_FILES)):
            return True
    if not named.isdisjoint(_SED):
        for option in spaced.split(b" -")[1:]:
            if option.lstrip(b"-nerusz")[:1] == b"i":
                return True
    if not named.isdisjoint(_INTERPRETERS):
        for word in words:
            is_short = word[:1] == b"-" != word[1:2]
            if word in _LONG_PROGRAM_OPTIONS or (
                is_short and word.translate(None, b"ceprb") != word
            ):
                return True
    return not named.isdisjoint(_ALWAYS)


def _without_messages(command: str) -> str:
    """Drop the bodies of heredocs that are plainly messages, if those are the only heredocs."""
    kept, *openings = command.split("<<")
    if len(openings) > _MAX_MESSAGES:
        return command
    for opening in openings:
        _, ended, after = (opening + "\n").partition("\nEOF\n")
        if not (ended and opening.startswith("'EOF'\n") and kept.endswith(_MESSAGE_OPENERS)):
            return command
        kept += "\n" + after
    return kept
