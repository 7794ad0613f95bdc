"""The `command` item: it passes on exit 0, and with JUnit results is compared test by test."""

import os
from collections.abc import Iterator
from xml.etree import ElementTree

from delegation.phrases import plural
from delegation.scorecard.card import Command
from delegation.scorecard.results import ERROR, FAIL, PASS, SKIPPED, Measurement, UnmeasurableError
from delegation.scorecard.site import Site
from delegation.system import files

_OUTCOMES = {"failure": FAIL, "error": ERROR, "skipped": SKIPPED}
_MAX_MESSAGE = 1500


def measure(item: Command, site: Site) -> Measurement:
    results = site.path(item.junit)
    earlier = files.signature(results)
    code = site.run(item.run, item.seconds).code
    found = Measurement(FAIL if code else PASS, reason=f"exit {code}" if code else "")
    if not item.junit:
        return found
    if files.signature(results) in ((), earlier):
        raise UnmeasurableError(f"it wrote no {item.junit} (exit {code})")
    try:
        _read_tests(ElementTree.parse(results).getroot(), found, site.root)
    except (ElementTree.ParseError, OSError, RecursionError) as error:
        raise UnmeasurableError(f"{item.junit} is not JUnit XML: {error}") from None
    outcomes, failing = list(found.parts.values()), found.failing()
    if outcomes.count(SKIPPED) == len(outcomes):
        raise UnmeasurableError("no tests ran")
    found.value = len(failing)
    found.details = {"tests": len(outcomes), "skipped": outcomes.count(SKIPPED), "failing": failing}
    if failing:
        found.status, found.reason = (
            FAIL,
            f"{len(failing):,} of {plural(len(outcomes), 'test')} fail",
        )
    return found


def _read_tests(root: ElementTree.Element, into: Measurement, tree: str) -> None:
    for name, case in _cases(root, ()):
        mark = next((child for child in case if child.tag in _OUTCOMES), None)
        # Some runners name a test by its file, which is in another place on each side.
        name = name.replace(tree + os.sep, "")
        # Tests can share a name. They are then told apart by their order.
        unique, number = name, 1
        while unique in into.parts:
            unique = f"{name} ({(number := number + 1)})"
        into.parts[unique] = PASS if mark is None else _OUTCOMES[mark.tag]
        if mark is not None and mark.tag != "skipped":
            into.messages[unique] = (mark.text or mark.get("message") or "").strip()[-_MAX_MESSAGE:]


def _cases(
    element: ElementTree.Element, suites: tuple[str, ...]
) -> Iterator[tuple[str, ElementTree.Element]]:
    for child in element:
        if child.tag == "testcase":
            # Node's runner gives every test the same class, and names its suites.
            owner = child.get("classname") or ""
            names = (
                (*suites[-1:], child.get("name"))
                if owner in ("", "test")
                else (owner, child.get("name"))
            )
            yield "::".join(filter(None, names)), child
        elif child.tag in ("testsuite", "testsuites"):
            yield from _cases(child, (*suites, child.get("name") or ""))
