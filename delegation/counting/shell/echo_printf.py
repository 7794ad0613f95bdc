"""What `echo` and `printf` would print, as far as line breaks go."""

import re

# Compiled only when needed, since the hook pays for each.
_ESCAPE = r"(?s)\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|0[0-7]{0,3}|[0-7]{1,3}|.)"
_LETTERS = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\"", strict=True))
_ECHO_OPTION = r"-[neE]+"
_CONVERSION = r"%([-+ #0']*+[\d*]*+(?:\.[\d*]*+)?+(?:\([^)%]*+\)T|[a-zA-Z%]))"


def unescape(text: str, bare_octal: bool) -> tuple[str, bool]:
    r"""Expand backslash escapes. Also says whether `\c` cut the output short."""
    pieces = re.split(_ESCAPE, text)
    for index in range(1, len(pieces), 2):
        code = pieces[index]
        if code == "c" and not bare_octal:
            return "".join(pieces[:index]), True
        if code[0] in "xu" and code[1:]:
            pieces[index] = chr(int(code[1:], 16)).encode(errors="replace").decode()
        elif code[0] in "01234567" and bare_octal:
            pieces[index] = chr(int(code[:3], 8)) + code[3:]
        elif code[0] == "0":
            pieces[index] = chr(int(code, 8))
        else:
            pieces[index] = _LETTERS.get(code, "\\" + code)
    return "".join(pieces), False


def echo(arguments: list[str]) -> str:
    start = 0
    while start < len(arguments) and re.fullmatch(_ECHO_OPTION, arguments[start]):
        start += 1
    options = "".join(arguments[:start])
    text, cut = " ".join(arguments[start:]), False
    if options.rfind("e") > options.rfind("E"):
        text, cut = unescape(text, bare_octal=False)
    return text if cut or "n" in options else text + "\n"


def printf(arguments: list[str], limit: int) -> str:
    """Return what `printf` would print, stopping once the output passes `limit`."""
    template, *values = arguments[arguments[:1] == ["--"] :] or [""]
    pieces = re.split(_CONVERSION, template)
    pieces[::2] = [unescape(piece, bare_octal=True)[0] for piece in pieces[::2]]
    output: list[str] = []
    used = size = 0
    while True:
        for index, piece in enumerate(pieces):
            if index % 2 and piece != "%":
                used += piece.count("*")
                value = values[used] if used < len(values) else ""
                used += 1
                piece = unescape(value, bare_octal=False)[0] if piece[-1] == "b" else value
                piece = piece.replace("\n", "\\n") if pieces[index][-1] == "q" else piece
            output.append(piece)
            size += len(piece) + 1
        if not 0 < used < len(values) or size > limit:
            return "".join(output)
