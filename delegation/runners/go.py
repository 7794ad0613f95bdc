"""`go test`."""

import json
from collections import defaultdict
from collections.abc import Iterator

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
from delegation.system import files

_OUTCOMES = {"pass": PASS, "fail": FAIL, "skip": SKIPPED}


class Go(Runner):
    name, language, manifests = "go", "go", ("go.mod",)
    covers_subprojects = False
    test_folders, test_names, snapshot_names = ("testdata",), ("*_test.go",), ("*.golden",)
    reads_results = True

    def suites(self, project: Project) -> Iterator[Suite]:
        if "go.mod" in project.paths and any(path.endswith("_test.go") for path in project.paths):
            yield Suite("go test -json ./...", runner=self.name)

    def read(self, output: OutputFiles) -> Iterator[Case]:
        printed: dict[tuple[str, str], list[str]] = defaultdict(list)
        built: dict[str, list[str]] = defaultdict(list)
        running: set[tuple[str, str]] = set()
        with_failures = set()
        lines = files.read(output.stdout).splitlines()
        for event in (json.loads(line) for line in lines if line.startswith(b'{"')):
            action, package, test = (event.get(key, "") for key in ("Action", "Package", "Test"))
            if action == "build-output":
                built[event["ImportPath"]].append(event["Output"])
            elif action == "output" and not event["Output"].startswith("=== "):
                printed[package, test].append(event["Output"])
            elif action == "run":
                running.add((package, test))
            elif action in _OUTCOMES and test:
                running.discard((package, test))
                with_failures |= {package} if action == "fail" else set()
                message = "".join(printed[package, test]) if action == "fail" else ""
                yield Case(f"{package}::{test}", _OUTCOMES[action], message)
            elif action == "fail" and package not in with_failures:
                unfinished = (printed[key] for key in sorted(running) if key[0] == package)
                texts = (built[event.get("FailedBuild", "")], *unfinished, printed[package, ""])
                yield Case(package, ERROR, "".join(line for text in texts for line in text))


RUNNER = Go()
