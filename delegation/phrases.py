"""How figures and untrusted text are put into words, the same in every view."""

# Spaces that are not ASCII, and what joins emoji, flags and some scripts' letters.
_HARMLESS = frozenset(
    map(chr, (0xA0, *range(0x2000, 0x200B), 0x200C, 0x200D, 0x202F, 0x205F, 0x3000))
)
_FLAG = "\U0001f3f4"


def printable(text: str) -> str:
    """Make text from a log inert: escapes and other controls are spelled out."""
    if text.isprintable():
        return text
    shown, in_flag = [], False
    for c in text:
        in_flag = c == _FLAG or (in_flag and "\U000e0020" <= c <= "\U000e007f")
        is_plain = c.isprintable() or c in _HARMLESS or in_flag
        shown.append(c if is_plain else c.encode("unicode_escape").decode())
    return "".join(shown)


def storable(name: str) -> str:
    """Turn a name from the file system, whose bytes may be no UTF-8, into valid text."""
    return name.encode(errors="replace").decode()


def percent(rate: float | None) -> str:
    if rate is None:
        return "n/a"
    tenths = round(rate * 1000)
    # A rate just under a round threshold, or under 100%, is not shown as having reached it.
    tenths -= tenths % 50 == 0 and tenths > rate * 1000 + 1e-9
    return "<0.1%" if rate and not tenths else f"{tenths / 10:.1f}%"


def money(dollars: float | None) -> str:
    if dollars is None:
        return "no price"
    digits = 4 if 0.00005 <= abs(dollars) < 0.01 else 2
    return f"{'-' if dollars <= -0.00005 else ''}${abs(dollars):,.{digits}f}"


def threshold(rate: float) -> str:
    return f"{rate * 100:g}%"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 1e6 else f"{count / 1000:,.0f} kB"


def duration(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * length or seconds == length:
            return f"{int(seconds // length)}{unit}"
    return f"{max(0, int(seconds))}s"


def suggestion(word: str, known: list[str]) -> str:
    import difflib

    close = difflib.get_close_matches(word, known, n=1)
    return f"did you mean {close[0]!r}?" if close else f"use one of {', '.join(known)}"


def listing(names: list[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def code_span(text: str) -> str:
    """Quote text for Markdown, in a form that nothing in the text can close."""
    fence = "`"
    while fence in text:
        fence += "`"
    pad = " " * (len(fence) > 1)
    return f"{fence}{pad}{printable(text)}{pad}{fence}"
