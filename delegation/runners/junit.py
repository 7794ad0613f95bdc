"""Read JUnit XML, in the dialects that runners write."""

from collections.abc import Iterator
from xml.etree import ElementTree

from delegation.runners.runner import ERROR, FAIL, PASS, SKIPPED, Case

_SUITES = ("testsuite", "testsuites")
# Where a test has several of these, the first decides.
_MARKS = {"failure": FAIL, "error": ERROR, "skipped": SKIPPED}
_STATUSES = {
    **dict.fromkeys(("disabled", "notrun", "skipped", "skip", "ignored", "pending"), SKIPPED),
    **dict.fromkeys(("fail", "failed", "failure"), FAIL),
}


def read(path: str) -> Iterator[Case]:
    """Yield each test of a report. Raises ValueError if the file is no JUnit XML."""
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, OSError) as error:
        raise ValueError(error) from None
    if root.tag not in _SUITES:
        raise ValueError(f"it begins with <{root.tag}>, where JUnit has <testsuite>")
    return _cases(root, ())


def _cases(element: ElementTree.Element, suites: tuple[str, ...]) -> Iterator[Case]:
    for child in element:
        if child.tag in _SUITES:
            yield from _cases(child, (*suites, child.get("name") or ""))
        elif child.tag == "testcase":
            # Node's runner gives every test the same class, and names its suites.
            owner = child.get("classname") or ""
            owners = suites[-1:] if owner in ("", "test") else (owner,)
            yield _case("::".join(filter(None, (*owners, child.get("name")))), child)


def _case(name: str, element: ElementTree.Element) -> Case:
    for tag, outcome in _MARKS.items() if len(element) else ():
        if (mark := element.find(tag)) is not None:
            reason, text = (mark.get("message") or "").strip(), (mark.text or "").strip()
            printed = element.findtext("system-out") or ""
            # The reason goes first, since a long text is cut.
            leads = reason.partition("\n")[0] in text.partition("\n")[0]
            message = text if leads and text else f"{reason}\n{text or printed}".strip()
            return Case(name, outcome, "" if outcome == SKIPPED else message)
    return Case(name, _STATUSES.get(element.get("status", "").lower(), PASS))
