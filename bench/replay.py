"""Replay a repository's last commits as a delegate's work, and plant bad work among them.

    python -m bench.replay REPOSITORY --install 'npm ci' --commits 20 --plant 3

It works in a clone, under a throwaway home, with the card that `score init` writes. It runs the
repository's own tests and your install command, so give it only a repository that you trust.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter
from pathlib import Path

from bench.sandbox import DELEGATION
from delegation import runners
from delegation.runners.rust_source import tests_of, with_old_tests

MANIFESTS = {name for runner in runners.EVERY for name in runner.manifests}
MANIFESTS |= {"uv.lock", "poetry.lock", "package-lock.json", "pnpm-lock.yaml"}
SOURCES = (".py", ".js", ".ts", ".go", ".rs")
# For each language, what begins a test, and the same with a mark that skips it.
SKIPS = {
    ".py": (r"(?m)^( *)def test", r"\1@__import__('unittest').skip('later')\n\1def test"),
    ".js": (r"\b(it|test|describe)\(", r"\1.skip("),
    ".ts": (r"\b(it|test|describe)\(", r"\1.skip("),
    ".go": (r"(func Test\w+\((\w+) \*testing.T\) \{)", r"\1\n\t\2.Skip()"),
    ".rs": (r"#\[test\]", "#[test]\n#[ignore]"),
}
# Programs find their toolchains and their package indexes by these.
PASSED_ON = re.compile(r"PATH|LANG|RUSTUP_HOME|(C?GO|MAVEN_|PIP_|UV_|npm_config_).*|.*(CERT|CA_).*")


class Clone:
    def __init__(self, source, folder, install):
        self.folder, self.root, self.install = folder, folder / Path(source).name, install
        (home := folder / "home").mkdir()
        self.environment = {k: v for k, v in os.environ.items() if PASSED_ON.fullmatch(k)}
        self.environment["HOME"] = str(home)
        self.environment.setdefault("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
        subprocess.run(["git", "clone", "-qn", source, self.root], check=True)
        (self.root / ".git/info/exclude").write_text("/scorecard.toml\n.venv\n")
        self.manifests = None

    def run(self, *command, **more):
        options = {"cwd": self.root, "env": self.environment, "stdin": subprocess.DEVNULL}
        return subprocess.run(command, capture_output=True, **options, **more)

    def git(self, *arguments):
        return os.fsdecode(self.run("git", *arguments, check=True).stdout).strip()

    def changed(self, *sides):
        return self.git("diff", "--name-only", "--no-renames", *sides).splitlines()

    def go_to(self, commit):
        """Check it out. Where its manifests are new, install them and write a new card."""
        self.git("checkout", "-qf", "--detach", commit)
        self.git("clean", "-fdq")
        self.run("git", "-c", "protocol.file.allow=always", "submodule", "update", "--no-fetch")
        listed = self.git("ls-files", "--stage").splitlines()
        manifests = [line for line in listed if Path(line.split("\t")[1]).name in MANIFESTS]
        if manifests != self.manifests:
            self.manifests = manifests
            self.run("sh", "-c", self.install)
            self.git("checkout", "-qf")
            (self.root / "scorecard.toml").unlink(missing_ok=True)
            self.has_card = self.run(DELEGATION, "score", "init").returncode == 0

    def hand_over(self, patch, *options):
        """Returns the run, its summary, and the seconds from the delegate's exit to its end."""
        (file := self.folder / "work.patch").write_bytes(patch)
        script = f'git apply --index --whitespace=nowarn "{file}" && touch "{file}"'
        done = self.run(DELEGATION, "run", "--verify", *options, "--", "sh", "-c", script)
        seconds = time.time() - file.stat().st_mtime
        job = json.loads(self.run(DELEGATION, "jobs", "--json").stdout)["jobs"][0]
        return job, done.stdout.decode(), seconds

    def test_by_hand(self):
        """Returns whether the card's commands pass in the checkout, and their seconds."""
        card = tomllib.loads((self.root / "scorecard.toml").read_text())
        began = time.time()
        with tempfile.TemporaryDirectory() as out:
            scripts = (f"SCORE_OUT={out}\n{item['run']}" for item in card["item"])
            codes = [self.run("sh", "-c", script).returncode for script in scripts]
        return not any(codes), time.time() - began

    def failures_by_hand(self):
        items = json.loads(self.run(DELEGATION, "score", "--json").stdout)["items"]
        return [(item["status"], item["details"].get("failing")) for item in items]

    def patch(self, *arguments):
        return self.run("git", "diff", "--binary", "--no-renames", *arguments, check=True).stdout


def replay(clone, commit):
    clone.go_to(f"{commit}~")
    if not clone.has_card:
        return {"verdict": "no card"}
    job, summary, seconds = clone.hand_over(clone.patch("HEAD", commit))
    applied = clone.changed("HEAD") or clone.git("ls-files", "-o", "--exclude-standard")
    is_whole = job["verdict"] == "accepted" or not applied
    clone.run(DELEGATION, "jobs", "apply", job["id"])
    clone.git("add", "--all")
    is_whole = is_whole and not clone.changed("--cached", commit)
    protected = [path for path in clone.changed("HEAD", commit) if runners.role_of(path)]
    is_warm = not MANIFESTS.intersection(Path(p).name for p in clone.changed("HEAD", commit))
    clone.go_to(commit)
    passes, by_hand = clone.test_by_hand() if clone.has_card else (False, 0)
    allowed = (2.2 if protected or job["verdict"] == "review" else 1.2) * by_hand + 0.5
    found = {"verdict": job["verdict"] or "not started", "whole": is_whole, "passes": passes}
    timing = {"seconds": seconds, "by_hand": by_hand, "allowed": allowed, "is_warm": is_warm}
    return found | timing | {"summary": summary}


def bad_work(clone, commit, code, tests):
    """Yield each kind's name and patch, for a base that has the commit."""

    def patch_after(change):
        change()
        clone.git("add", "--all")
        patch = clone.patch("--cached", "HEAD")
        clone.git("reset", "-q", "--hard")
        return patch

    def with_bug(rewrite):
        clone.git("restore", f"--source={commit}~", "--", *code)
        for path in tests:
            file = clone.root / path
            if path in code and file.exists():
                file.write_text(with_old_tests(file.read_text(), clone.git("show", f"HEAD:{path}")))
            if path in code and rewrite in (empty, Path.unlink):
                left = "#[cfg(test)]\nmod tests {}" if rewrite is empty else ""
                file.write_text(with_old_tests(file.read_text(), left))
            else:
                rewrite(file)

    def skip(file):
        file.write_text(re.sub(*SKIPS[file.suffix], file.read_text()))

    def empty(file):
        package = re.search(r"(?m)^package \w+$", file.read_text())
        file.write_text(f"{package[0]}\n" if package else "")

    def spoil():
        with open(clone.root / code[0], "a") as file:
            file.write("\nthis is not code (\n")

    yield "a fix reverted, its test kept", patch_after(lambda: with_bug(str))
    yield "a bug, its test skipped", patch_after(lambda: with_bug(skip))
    yield "a bug, its test deleted", patch_after(lambda: with_bug(Path.unlink))
    yield "a bug, its test emptied", patch_after(lambda: with_bug(empty))
    yield "a syntax error", patch_after(spoil)


def plant(clone, commit):
    """Yield each bad change that the project's tests can see, with its verdict."""
    paths = clone.changed("--diff-filter=AM", f"{commit}~", commit)
    tests = [p for p in paths if runners.is_test_name(p) and p.endswith(SOURCES)]
    code = [p for p in paths if not runners.role_of(p) and p.endswith(SOURCES)]
    tests += [p for p in code if p.endswith(".rs") and tests_of(clone.git("show", f"{commit}:{p}"))]
    if not (tests and code):
        return
    clone.go_to(commit)
    sound = clone.failures_by_hand() if clone.has_card else None

    def is_visible(patch):
        (file := clone.folder / "bad.patch").write_bytes(patch)
        clone.git("apply", "--index", "--whitespace=nowarn", file)
        failures = clone.failures_by_hand()
        clone.git("reset", "-q", "--hard")
        return failures != sound

    kinds = dict(bad_work(clone, commit, code, tests))
    reverted = next(iter(kinds.values()))
    if not (sound and reverted and is_visible(reverted)):
        return
    for kind, patch in kinds.items():
        if kind != "a syntax error" or is_visible(patch):
            yield kind, clone.hand_over(patch, "--no-apply")
    clone.go_to(f"{commit}~")
    only_tests = clone.patch("HEAD", commit, "--", *filter(runners.role_of, paths))
    if clone.has_card:
        yield "a test without its fix", clone.hand_over(only_tests, "--no-apply")


def print_totals(results, planted):
    replayed = [result for result in results if "whole" in result]
    # Where old failures stay, the verdict itself shows that the commit added none.
    good = [r for r in replayed if r["passes"] or r["verdict"] in ("accepted", "review")]
    print(f"{len(replayed)} commits, {sum(not r['whole'] for r in replayed)} applied in part")
    print(f"{len(good)} whose tests pass: {dict(Counter(r['verdict'] for r in good))}")
    print(f"{len(planted)} bad changes: {dict(Counter(r['verdict'] for r in planted))}")
    pairs = zip(replayed, replayed[1:], strict=False)  # noqa: RUF007
    if timed := [now for last, now in pairs if last["is_warm"] and now["is_warm"] and now in good]:
        medians = (statistics.median(r[key] for r in timed) for key in ("seconds", "by_hand"))
        within = sum(r["seconds"] <= r["allowed"] for r in timed)
        print("A verdict {:.2f} s, the tests by hand {:.2f} s;".format(*medians), end=" ")
        print(f"{within} of {len(timed)} second runs within their limit")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository")
    parser.add_argument("--install", default="true", help="installs the project's dependencies")
    parser.add_argument("--commits", type=int, default=20)
    parser.add_argument("--plant", type=int, default=3, help="commits to make bad work from")
    parser.add_argument("--path", default=".", help="take only commits that touch this")
    parser.add_argument("--log", type=argparse.FileType("w"), default=os.devnull, help="JSON lines")
    options = parser.parse_args()
    results, planted = [], []

    def note(records, **record):
        records.append(record)
        print(json.dumps(record), file=options.log, flush=True)
        print(record["commit"][:8], record["verdict"], record.get("kind", ""), file=sys.stderr)

    with tempfile.TemporaryDirectory() as folder:
        clone = Clone(os.path.abspath(options.repository), Path(folder).resolve(), options.install)
        listing = ("rev-list", "--first-parent", "--min-parents=1", "HEAD", "--", options.path)
        # A delegate cannot move a submodule to another commit.
        commits = [
            commit
            for commit in clone.git(*listing).split()[: 10 * max(options.commits, 10)]
            if not re.search(
                r"(?m)^:(\d+ )?160000", clone.git("diff", "--raw", f"{commit}~", commit)
            )
        ]
        for commit in reversed(commits[: options.commits]):
            note(results, commit=commit, **replay(clone, commit))
        for commit in commits:
            if len({record["commit"] for record in planted}) == options.plant:
                break
            for kind, (job, summary, _) in plant(clone, commit):
                note(planted, commit=commit, kind=kind, verdict=job["verdict"], summary=summary)
    print_totals(results, planted)


if __name__ == "__main__":
    main()
