"""Time each command in turn with another installed release, over the same logs."""

import argparse
import json
import os
import shlex
import shutil
import statistics
from collections import defaultdict

from bench.sandbox import DELEGATION, sandbox
from bench.speed import ALWAYS_LOW, HEREDOC, OTHER_COMMANDS, tool_call

FIRST_SCAN = "report --all --json"


class Release:
    def __init__(self, box, program):
        self._box, self._program = box, program
        self.times = defaultdict(list)

    def run(self, line):
        return self._box.run([self._program, *shlex.split(line)], codes=(0, 1, 3))[0]

    def has(self, line):
        try:
            self._box.run([self._program, line.split()[0], "--help"])
        except RuntimeError:
            return False
        return True

    def scan(self):
        shutil.rmtree(self._box.own, ignore_errors=True)
        self.times["The first scan"].append(self.run(FIRST_SCAN))
        (self._box.own / "config.toml").write_text(ALWAYS_LOW)
        self.run("compare --all")

    def command(self, line):
        self.times[f"`{line}`"].append(self.run(line))

    def hook_commands(self):
        """Each release writes its own."""
        self.run("install")
        written = json.loads((self._box.folder / ".claude/settings.json").read_text())
        self.run("uninstall")
        return {event: each[0]["hooks"][0]["command"] for event, each in written["hooks"].items()}

    def hook(self, name, command, given):
        self.times[name].append(self._box.run(["sh", "-c", command], given)[0])


def measure(releases, runs):
    lines = [line for line in OTHER_COMMANDS if all(release.has(line) for release in releases)]
    for _ in range(runs):
        for release in releases:
            release.scan()
        hooks = [release.hook_commands() for release in releases]
        for name, event, fields in 6 * [
            ("Banner", "SessionStart", {}),
            ("Pre-tool hook, a usual call", "PreToolUse", {"command": "git status"}),
            ("Pre-tool hook, a parsed heredoc", "PreToolUse", HEREDOC),
        ]:
            for release, commands in zip(releases, hooks, strict=True):
                release.hook(name, commands[event], tool_call("Bash", fields))
        for line in lines:
            for release in releases:
                release.command(line)
        # Neither always goes first.
        releases = releases[::-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", help="a folder with .claude and .codex in it; it is only read")
    parser.add_argument("other", type=os.path.abspath, help="the other `delegation` program")
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    with sandbox(options.home) as their_box, sandbox(options.home) as our_box:
        theirs, ours = Release(their_box, options.other), Release(our_box, DELEGATION)
        measure([theirs, ours], options.runs)
    print("| What | The other | This one | Times as long |\n|---|--:|--:|--:|")
    for name in ours.times:
        before, now = (statistics.median(release.times[name]) * 1000 for release in (theirs, ours))
        print(f"| {name} | {before:,.0f} | {now:,.0f} | {now / before:.2f} |")


if __name__ == "__main__":
    main()
