"""Rule out, without parsing, the commands that name no way to write. In doubt, say yes."""

from __future__ import annotations

from delegation.counting.shell.programs import INTERPRETERS, NESTED_SHELLS, PATCH_TOOLS

_SEPARATORS = b"|&;()<>{}`$=/,:"
_CAPITALS = bytes(range(ord("A"), ord("Z") + 1))
_TO_WORDS = bytes.maketrans(_SEPARATORS + _CAPITALS, b" " * len(_SEPARATORS) + _CAPITALS.lower())
_QUOTES_AND_VERSIONS = b"'\"\\0123456789."
_DASH = ord("-")
# How agents pass commit messages: most heredocs, and prose that can name any program.
_MESSAGE_OPENERS = ("-m \"$(cat <<'EOF'\n", "--body \"$(cat <<'EOF'\n", "-F - <<'EOF'\n")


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
    has_text = "<<" in command
    if has_text:
        command = _without_messages(command)
    if "$'" in command and "\\" in command:
        # Escapes can spell any name.
        return True
    plain = command.encode("utf-8", "replace")
    words = plain.translate(_TO_WORDS, _QUOTES_AND_VERSIONS).split()
    if not has_text and _NOTABLE.isdisjoint(words):
        return False
    named = set(words)
    if not named.isdisjoint(_ALWAYS):
        return True
    if has_text or not named.isdisjoint(_PRINTERS):
        harmless = plain.count(b">&1") + plain.count(b">/dev/null") + plain.count(b"> /dev/null")
        if plain.count(b">") > harmless or not named.isdisjoint(_READERS):
            return True
    options = [word for word in words if word[0] == _DASH]
    if not named.isdisjoint(_SED) and any(o.lstrip(b"-nerusz")[:1] == b"i" for o in options):
        return True
    return not named.isdisjoint(_INTERPRETERS) and (
        not named.isdisjoint(_LONG_PROGRAM_OPTIONS)
        or any(o[1:2] != b"-" and o.translate(None, b"ceprb") != o for o in options)
    )


def _without_messages(command: str) -> str:
    """Drop the body of a heredoc that is plainly a message, if it is the only heredoc."""
    if command.count("<<") == 1:
        for opener in _MESSAGE_OPENERS:
            before, found, rest = command.partition(opener)
            _, ended, after = rest.partition("\nEOF\n")
            if found and (ended or rest.endswith("\nEOF")):
                return f"{before} {after}"
    return command
