"""Rule out, without parsing, the commands that name no way to write. In doubt, say yes."""

from delegation.counting.shell.programs import (
    INTERPRETERS,
    NESTED_SHELLS,
    PATCH_TOOLS,
    RUN_AS_PATCH,
)

_SEPARATORS = b"\t\n|&;()<>{}`$=/,:"
_CAPITALS = bytes(range(ord("A"), ord("Z") + 1))
_TO_WORDS = bytes.maketrans(_SEPARATORS + _CAPITALS, b" " * len(_SEPARATORS) + _CAPITALS.lower())
_QUOTES_AND_VERSIONS = b"'\"\\0123456789."
# After these, any cluster of options that could carry a program, or edit in place, reads `-c`.
_PROGRAM_LETTERS_TO_C = bytes.maketrans(b"eprbi", b"ccccc")
_OTHER_LETTERS = b"adfghjklmnoqstuvwxyz"
_MAX_MESSAGES = 8
_NOT_TO_FILES = (">&1", ">/dev/null", "> /dev/null")
# How agents pass commit messages: most heredocs, and prose that can name any program.
_MESSAGE_OPENERS = ('-m "$(cat ', '--body "$(cat ', "commit -F - ", "commit -q -F - ")


def _words(*names: str) -> frozenset[str]:
    return frozenset(f"{name}{suffix}" for name in names for suffix in ("", "exe", "bat", "cmd"))


_INTERPRETERS = _words(*INTERPRETERS)
_ALWAYS = _words(*PATCH_TOOLS, RUN_AS_PATCH, "pwsh", "powershell")
_SED = _words("sed", "gsed")
_READERS = _INTERPRETERS | _words(
    *NESTED_SHELLS, "tee", "patch", "apply", "eval", "ssh", "source", "uv", "dd"
)
_COPIERS = _words("cp", "install")


def may_write(command: str) -> bool:
    if "<<" in command:
        # Seven is a merge conflict's marker, and no redirect.
        command = _without_messages(command.replace("<" * 7, ""))
    has_text = "<<" in command
    if "$'" in command:
        # In a nested script, an escape would hide the name that follows it.
        command = command.replace("\\n", " ").replace("\\t", " ")
    # Bytes translate faster, and text is searched faster.
    plain = command.encode("utf-8", "replace").translate(_TO_WORDS, _QUOTES_AND_VERSIONS)
    spaced = plain.decode()
    options = plain.translate(_PROGRAM_LETTERS_TO_C, _OTHER_LETTERS).decode()
    prints = has_text or "echo" in spaced or "printf" in spaced
    has_option = " -c" in options or "eval" in spaced or "--print" in spaced or "--in-" in spaced
    is_rare = "patch" in spaced or "pwsh" in spaced or "powershell" in spaced
    if is_rare and not _ALWAYS.isdisjoint(spaced.split()):
        return True
    if prints and ">" in command and command.count(">") > sum(map(command.count, _NOT_TO_FILES)):
        return True
    if not (prints or has_option):
        return False
    words = set(spaced.split())
    if prints and not words.isdisjoint(_READERS):
        return True
    if prints and not words.isdisjoint(_COPIERS) and ("dev" in words or "<(" in command):
        return True
    if not has_option:
        return False
    if not words.isdisjoint(_SED) and any(
        w.lstrip("-nerusz")[:1] == "i" and w != "--include" for w in words if w[0] == "-"
    ):
        return True
    return not words.isdisjoint(_INTERPRETERS)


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
