"""`cargo test`."""

import re
from collections.abc import Iterator

from delegation.runners.runner import FAIL, PASS, SKIPPED, Case, OutputFiles, Project, Runner, Suite

_COLOURS = re.compile(r"\x1b[\[(][\d;]*[A-Za-z]")
# The line that begins each program of tests. The hash in its file's name can change.
_TARGET = re.compile(
    r"^ +(?:Running (?:unittests )?(?:(\S+) \()?\S*?([\w-]+?)-[\da-f]{16}\S*|(Doc-tests) (\S+))$",
    re.MULTILINE,
)
_RESULT = re.compile(r"^test (.+?) \.\.\. (ok|FAILED|ignored)\b", re.MULTILINE)
_DETAILS = re.compile(r"^---- (.+?) stdout ----\n(.*?)(?=^---- |^failures:$)", re.M | re.DOTALL)
_OUTCOMES = {"ok": PASS, "FAILED": FAIL, "ignored": SKIPPED}


class Cargo(Runner):
    name, language, manifests = "cargo", "rust", ("Cargo.toml",)
    test_folders, test_names = ("tests",), ("tests.rs", "test.rs", "*_test.rs", "*_tests.rs")
    snapshot_names = ("*.snap",)
    setup_names = (".cargo", "nextest.toml")
    reads_results = True

    def suites(self, project: Project) -> Iterator[Suite]:
        if "Cargo.toml" in project.paths:
            # Cargo names each program of tests on standard error, and its tests on standard output.
            yield Suite("cargo test --workspace --no-fail-fast 2>&1", runner=self.name)

    def read(self, output: OutputFiles) -> Iterator[Case]:
        first, *pieces = _TARGET.split(_COLOURS.sub("", output.text()).replace("\r\n", "\n"))
        programs = [("", first)]
        for at in range(0, len(pieces), 5):
            source, crate, docs, its_crate, text = pieces[at : at + 5]
            programs.append((f"{crate or its_crate} {source or docs or ''}".strip() + "::", text))
        for prefix, text in programs:
            details = dict(_DETAILS.findall(text))
            for name, result in _RESULT.findall(text):
                name = re.sub(r" - (should panic|compile( fail)?)$", "", name)
                # An example in the docs is named by its line, which any edit above it moves.
                steady = re.sub(r" ?\(line \d+\)", "", name)
                yield Case(prefix + steady, _OUTCOMES[result], details.get(name, ""))


RUNNER = Cargo()
