"""Python's unittest, also as Django runs it."""

import re
from collections.abc import Iterator

from delegation.runners import python_commands
from delegation.runners.runner import (
    ERROR,
    FAIL,
    PASS,
    SKIPPED,
    Case,
    OutputFiles,
    Project,
    Runner,
    Suite,
)

_TEST = r"(\w+) \(([\w.]+)\)"
# A test's docstring, and whatever the test prints, can come between its name and its result.
_STARTED = re.compile(rf"^{_TEST}(?: \.\.\. |\n(?=.* \.\.\. ))", re.MULTILINE)
_SKIPPED = re.compile(r"(?:^|\.\.\. )(?:skipped ['\"]|expected failure$)", re.MULTILINE)
_FAILED = re.compile(rf"(FAIL|ERROR|UNEXPECTED SUCCESS): {_TEST}")


def _name(method: str, owner: str) -> str:
    # Before Python 3.11 the part in brackets lacks the method.
    return f"{owner.removesuffix(f'.{method}')}::{method}"


class Unittest(Runner):
    name, language, manifests = "unittest", "python", python_commands.MANIFESTS
    test_folders = ("tests", "test")
    test_names = ("test_*.py", "tests.py")
    setup_names = ("sitecustomize.py", "usercustomize.py", "unittest.py")
    reads_results = True

    def suites(self, project: Project) -> Iterator[Suite]:
        tests = python_commands.test_files(project)
        if not any("TestCase" in project.text(path) for path in tests):
            return
        commands = ["manage.py test -v 2"] if "manage.py" in project.paths else []
        for folder in self.test_folders:
            if f"{folder}/__init__.py" not in project.paths:
                has_tests = any(path.startswith(f"{folder}/") for path in tests)
                commands += [f"-m unittest discover -v -s {folder}"] if has_tests else []
        for python in python_commands.pythons(project):
            for command in (*commands, "-m unittest discover -v"):
                yield Suite(f"{python} {command}", runner=self.name)

    def read(self, output: OutputFiles) -> Iterator[Case]:
        text = output.text().replace("\r\n", "\n")
        # Without its last line the run was cut short, and a test that began need not have passed.
        if not re.search(r"^Ran \d+ tests? in ", text, re.MULTILINE):
            return
        progress, *reports = text.split(f"\n{'=' * 70}\n")
        failed = {}
        for report in reports:
            if found := _FAILED.match(report):
                name, details = _name(found[2], found[3]), report.split(f"\n{'-' * 70}\n")
                failed[name] = Case(
                    name, ERROR if found[1] == "ERROR" else FAIL, "".join(details[1:2])
                )
        _, *pieces = _STARTED.split(progress)
        for method, owner, result in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
            if (name := _name(method, owner)) not in failed:
                yield Case(name, SKIPPED if _SKIPPED.search(result) else PASS)
        yield from failed.values()


RUNNER = Unittest()
