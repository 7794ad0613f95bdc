"""A first card, from what the repository has."""

import json
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from delegation.system import files

# Files by which a test runner can be told to pass anything.
RUNNER_FILES = [
    *("conftest.py", "pytest.ini", "tox.ini", "sitecustomize.py"),
    *("jest.config.*", "vitest.config.*", ".mocharc.*"),
]
TEST_FILES = ["tests", "test", "__tests__", "test_*.py", "*_test.*", "*.test.*", "*.spec.*"]

_JUNIT = "$SCORE_OUT/junit.xml"
_JUNIT_OPTIONS = {
    "vitest": f"--run --reporter=default --reporter=junit --outputFile.junit={_JUNIT}",
    "mocha": f"--reporter xunit --reporter-option output={_JUNIT}",
}


class _Suite(NamedTuple):
    id: str
    run: str
    protect: list[str]


def _text(root: str, name: str) -> str:
    return files.read(os.path.join(root, name)).decode("utf-8-sig", "replace")


def _pytest(root: str) -> Iterator[_Suite]:
    folders = (root, *(os.path.join(root, name) for name in ("tests", "test")))
    has_tests = any(files.matching(f, ("test_*.py", "*_test.py", "conftest.py")) for f in folders)
    settings = "".join(_text(root, name) for name in ("pyproject.toml", "pytest.ini", "setup.cfg"))
    if has_tests or "pytest" in settings:
        pythons = [
            f"{venv}/{place}"
            for venv in (".venv", "venv")
            for place in ("bin/python", "Scripts/python.exe")
        ]
        python = next((path for path in pythons if os.path.exists(os.path.join(root, path))), "")
        python = python or ("python" if os.name == "nt" else "python3")
        tests = ["tests/**", "test/**", "**/test_*.py", "**/*_test.py", "**/conftest.py"]
        run = f"{python} -m pytest -q --junitxml={_JUNIT}"
        yield _Suite(
            "pytest", run, [*tests, "pytest.ini", "tox.ini", "sitecustomize.py", "/pytest.py"]
        )


def _npm(root: str) -> Iterator[_Suite]:
    try:
        script = str(json.loads(_text(root, "package.json"))["scripts"]["test"])
    except (ValueError, KeyError, TypeError):
        return
    if "no test specified" in script:
        return
    # The script is copied, since a change to package.json could otherwise redefine it.
    run, runner = "npm test", script.split(" ")[0]
    if runner in _JUNIT_OPTIONS and not re.search(r"[;&|]", script):
        run = f"npx --no -- {script} {_JUNIT_OPTIONS[runner]}"
    elif script.startswith("node --test") and not re.search(r"[;&|]", script):
        reporters = "--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit"
        run = script.replace(
            "--test", f"--test {reporters} --test-reporter-destination={_JUNIT}", 1
        )
    tests = ["**/test/**", "**/tests/**", "**/__tests__/**", "**/*.test.*", "**/*.spec.*"]
    settings = ["jest.config.*", "vitest.config.*", ".mocharc.*"]
    yield _Suite("npm", run, [*tests, *settings, *(["package.json"] if run == "npm test" else [])])


def _others(root: str) -> Iterator[_Suite]:
    if os.path.exists(os.path.join(root, "Cargo.toml")):
        yield _Suite("cargo", "cargo test", ["**/tests/**"])
    if os.path.exists(os.path.join(root, "go.mod")):
        yield _Suite("go", "go test ./...", ["**/*_test.go", "**/testdata/**"])


def card_for(root: str) -> str:
    """Nothing, if no way to test is found."""
    suites = [*_pytest(root), *_npm(root), *_others(root)]
    if not suites and (
        target := re.search(r"^(test|check) *:", _text(root, "Makefile"), re.MULTILINE)
    ):
        suites = [_Suite("make", f"make {target[1]}", ["tests/**", "test/**", "/Makefile"])]
    if not suites:
        return ""
    protect = dict.fromkeys(pattern for suite in suites for pattern in suite.protect)
    lines = [
        "# The ruler's own files. A change to them is undone for the measurement.",
        "protect = [",
    ]
    lines += [*(f"  {json.dumps(pattern)}," for pattern in protect), "]"]
    for suite in suites:
        name = "tests" if len(suites) == 1 else suite.id
        run = suite.run.replace(_JUNIT, f'"{_JUNIT}"')
        lines += ["", "[[item]]", f'id = "{name}"', f"run = {json.dumps(run, ensure_ascii=False)}"]
        lines += [f'junit = "{_JUNIT}"'] if _JUNIT in run else []
    return "\n".join(lines) + "\n"
