"""Rule out, without parsing, the commands that name no way to write. In doubt, say yes."""

from delegation.counting.shell import programs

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


_INTERPRETERS = _words(*programs.INTERPRETERS)
_ALWAYS = _words(*programs.PATCH_TOOLS, programs.RUN_AS_PATCH, "pwsh", "powershell")
_SED = _words("sed", "gsed")
_READERS = _INTERPRETERS | _words(
    *programs.NESTED_SHELLS, "tee", "patch", "apply", "eval", "ssh", "source", "uv", "dd"
)
_COPIERS = _words("cp", "install")
_NAMES = _ALWAYS | _SED | _READERS | _COPIERS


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
    prints = has_text or "echo" in spaced or "printf" in spaced
    if prints and ">" in command and command.count(">") > sum(map(command.count, _NOT_TO_FILES)):
        return True
    words = spaced.split()
    if not (named := _NAMES.intersection(words)):
        return False
    if named & _ALWAYS or (prints and named & _READERS):
        return True
    if prints and named & _COPIERS and ("dev" in words or "<(" in command):
        return True
    options = plain.translate(_PROGRAM_LETTERS_TO_C, _OTHER_LETTERS).decode()
    if not (" -c" in options or "eval" in spaced or "--print" in spaced or "--in-" in spaced):
        return False
    return bool(named & _INTERPRETERS or (named & _SED and any(map(_edits_in_place, words))))


def _edits_in_place(word: str) -> bool:
    return word[0] == "-" and word.lstrip("-nerusz")[:1] == "i" and word != "--include"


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
