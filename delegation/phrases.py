"""How figures and untrusted text are put into words, the same in every view."""


def printable(text: str) -> str:
    """Make text from a log inert: escapes and other controls are spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def storable(name: str) -> str:
    """A name from the file system, whose bytes may be no UTF-8, as valid text."""
    return name.encode(errors="replace").decode()


def percent(rate: float | None) -> str:
    if rate is None:
        return "n/a"
    tenths = round(rate * 1000)
    # A rate just under a round threshold, or under 100%, is not shown as having reached it.
    tenths -= tenths % 50 == 0 and tenths > rate * 1000 + 1e-9
    return "<0.1%" if rate and not tenths else f"{tenths / 10:.1f}%"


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


def suggestion(word: str, known: "list[str]") -> str:
    import difflib

    close = difflib.get_close_matches(word, known, n=1)
    return f"did you mean {close[0]!r}?" if close else f"use one of {', '.join(known)}"


def listing(names: "list[str]", most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def code_span(text: str) -> str:
    """For Markdown, in a form that nothing in the text can close."""
    fence = "`"
    while fence in text:
        fence += "`"
    pad = " " * (len(fence) > 1)
    return f"{fence}{pad}{printable(text)}{pad}{fence}"
