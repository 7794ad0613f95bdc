"""The `command` item: it passes on exit 0, and is compared test by test where it can be."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from delegation import runners
from delegation.phrases import plural, storable
from delegation.runners import junit
from delegation.runners.runner import Case, OutputFiles
from delegation.scorecard.card import CommandItem
from delegation.scorecard.results import FAIL, PASS, SKIPPED, Measurement, UnmeasurableError
from delegation.scorecard.workspace import Workspace
from delegation.system import files

_MAX_MESSAGE = 1500
# Frames of a stack that lie in a library, as JavaScript and Java print them.
_LIBRARY_FRAMES = re.compile(
    r"(?m)^\s+(?:at|\u276f) .*(?:node_modules|node:|<anonymous>\)|org\.junit|java\.base).*\n?"
)


def measure(item: CommandItem, workspace: Workspace) -> Measurement:
    earlier = {path: files.signature(path) for path in _reports(item, workspace)}
    ran = workspace.run(item.run, item.seconds)
    found = Measurement(FAIL if ran.code else PASS, reason=f"exit {ran.code}" if ran.code else "")
    if item.runner:
        cases = _from_runner(item.runner, ran.files)
    elif item.junit:
        reports = [
            path for path in _reports(item, workspace) if files.signature(path) != earlier.get(path)
        ]
        if not reports:
            raise UnmeasurableError(f"it wrote no report at {item.junit} (exit {ran.code})")
        cases = (case for path in reports for case in _from_junit(item, workspace, path))
    else:
        return found
    _add_cases(cases, found, workspace.root)
    if all(outcome == SKIPPED for outcome in found.parts.values()):
        raise UnmeasurableError("no tests ran" + (f" (exit {ran.code})" if ran.code else ""))
    update_from_tests(found)
    return found


def update_from_tests(found: Measurement) -> None:
    """Work out a measurement's value and details from its tests, and fail it if one fails."""
    outcomes, failing = list(found.parts.values()), found.failing()
    found.value = len(failing)
    found.details = {"tests": len(outcomes), "skipped": outcomes.count(SKIPPED), "failing": failing}
    if failing:
        found.status = FAIL
        found.reason = f"{len(failing):,} of {plural(len(outcomes), 'test')} fail"


def _reports(item: CommandItem, workspace: Workspace) -> list[str]:
    """List the files that `junit` names, as a file, a folder or a pattern."""
    path = workspace.path(item.junit) if item.junit else ""
    if not path or os.path.isfile(path):
        return [path] if path else []
    if os.path.isdir(path):
        pattern = f"{glob.escape(path)}/**/*.xml"
    else:
        base = workspace.out if path.startswith(workspace.out) else workspace.root
        pattern = glob.escape(base) + path.removeprefix(base) if path.startswith(base) else path
    return sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True)))


def _from_junit(item: CommandItem, workspace: Workspace, report: str) -> Iterator[Case]:
    # In a workspace, the report's folder tells one package's tests from another's.
    folders = os.path.dirname(report).split(os.sep)
    given = re.split(r"[/\\]", workspace.path(item.junit))
    pairs = enumerate(zip(folders, given, strict=False))
    common = next((n for n, (a, b) in pairs if a != b), min(len(folders), len(given)))
    prefix = "".join(f"{name}/" for name in folders[common:] if name not in given[common:])
    try:
        for case in junit.read(report):
            yield case._replace(name=prefix + case.name) if prefix else case
    except (ValueError, RecursionError) as error:
        raise UnmeasurableError(f"{os.path.basename(report)} is not JUnit XML: {error}") from None


def _from_runner(name: str, output: OutputFiles) -> Iterator[Case]:
    try:
        yield from runners.READERS[name].read(output)
    except (ValueError, LookupError, TypeError) as error:
        raise UnmeasurableError(f"its results are not those of {name}: {error!r}") from None


def _add_cases(cases: Iterable[Case], into: Measurement, tree: str) -> None:
    seen: Counter[str] = Counter()
    for name, outcome, message in cases:
        # A test may be named by its file, whose place differs between trees, or by an address.
        name = name.replace(tree + os.sep, "")
        name = re.sub(r" at 0x[\da-fA-F]+", "", name) if "0x" in name else name
        seen[name] += 1
        # Tests can share a name. They are then told apart by their order.
        unique = storable(name if seen[name] == 1 else f"{name} ({seen[name]})")
        into.parts[unique] = outcome
        if message:
            into.messages[unique] = storable(_shortened(_LIBRARY_FRAMES.sub("", message).strip()))


def _shortened(message: str) -> str:
    """Keep the start, where most runners give the reason, and the end, where the rest do."""
    half = _MAX_MESSAGE // 2
    return (
        message if len(message) <= _MAX_MESSAGE else f"{message[:half]}\n[...]\n{message[-half:]}"
    )
