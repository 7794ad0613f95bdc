"""Time every command and hook as whole processes, beside ccusage and a bare Python."""

import argparse
import json
import os
import shlex
import shutil
import statistics
import sys
import time
from collections import defaultdict

from bench.sandbox import DELEGATION, sandbox
from delegation.hook.command import for_event as hook_command

REPORT = [DELEGATION, "report", "--all", "--json"]
BARE, PEER = "`python -c pass`", "`ccusage daily`"
# The gate must find the rate low whatever the logs hold, or the hooks would have nothing to do.
ALWAYS_LOW = (
    "[gate]\ndays = 3650\nwarn_below = 1\nblock_below = 1\nmin_lines = 0\nmax_denials = 0\n"
)
HEREDOC = {"command": "cat > a.py <<'EOF'\n" + "x = 1\n" * 60 + "EOF\npytest -q"}
AFTER_AN_APPEND = ["report --all --json", "report", "top", "check --min 0", "handoffs", "savings"]
OTHER_COMMANDS = [
    *("report --all --by file", "savings --all", "score log", "explain ls"),
    *("export --out e.parquet", "sql 'FROM days'", "compare --all", "report --all --html p.html"),
    *("gate status", "gate log", "gate arm --yes --force"),
    *("gate pause 1s", "gate resume", "gate disarm", "config", "cache", "install", "uninstall"),
    *("run true", "jobs", "watch start", "watch status", "watch stop", "completion bash", "demo"),
    # These leave the next question more to work out.
    *("history", "doctor", "history backup --yes copy", "history restore copy"),
    "forget --before 2001-01-01 --yes",
]


def tool_call(tool, fields):
    call = {"session_id": os.urandom(4).hex(), "model": "claude-opus", "tool_name": tool}
    return json.dumps({**call, "tool_input": fields}).encode()


def append_for_the_watcher(box):
    """Append a call, and wait until the watcher has read it and is at rest."""
    box.append()
    appended = time.time()
    while (box.own / "cache/snapshot").stat().st_mtime < appended:
        time.sleep(0.05)
    time.sleep(1.5)


def measure(box, logs, ccusage, runs):
    """Seconds by name. Rounds interleave the rivals, so that a busy moment slows them alike."""
    times = defaultdict(list)

    def timed(name, *command, expect=b"", **options):
        took, output = box.run(*command, **options)
        if expect not in output:
            raise RuntimeError(f"{name} printed {output[:300]!r}")
        times[name].append(took)

    def hook(name, event, given=b"{}", **options):
        timed(name, ["sh", "-c", hook_command(event)], given, **options)

    for _ in range(runs):
        if ccusage:
            timed(PEER, [ccusage, "daily", "--offline", "--json"], HOME=logs)
        shutil.rmtree(box.own, ignore_errors=True)
        timed("First `report --all --json`", REPORT)
        timed("The same, nothing changed", REPORT, expect=b'"bytes_read": 0')
        timed("Another first question", [*REPORT, "--by", "project"])
        box.run([DELEGATION, "savings"])
        for line in AFTER_AN_APPEND:
            box.append()
            timed(f"After an append, `{line}`", [DELEGATION, *line.split()], codes=(0, 1, 3))
        box.run([DELEGATION, "watch", "start"])
        for line in AFTER_AN_APPEND[:2]:
            append_for_the_watcher(box)
            timed(f"After the watcher has read it, `{line}`", [DELEGATION, *line.split()])
        box.run([DELEGATION, "watch", "stop"])
        box.start_a_session()
        timed("After a new session, `report --all --json`", REPORT)
    delegate = box.start_a_delegate()
    box.run([DELEGATION, "savings"])
    for _ in range(runs):
        for line in AFTER_AN_APPEND[:2]:
            box.append(log=delegate)
            timed(f"After a delegate's call, `{line}`", [DELEGATION, *line.split()])
    (box.own / "config.toml").write_text(ALWAYS_LOW)
    box.run(REPORT)
    for _ in range(runs * 6):
        timed(BARE, [sys.executable, "-c", "pass"])
        hook("Banner, nothing new", "session-start", expect=b"delegation rate")
        hook(
            "Pre-tool hook, a usual call", "pre-tool", tool_call("Bash", {"command": "git status"})
        )
        hook("Pre-tool hook, a parsed heredoc", "pre-tool", tool_call("Bash", HEREDOC))
        hook("Prompt hook, a usual prompt", "prompt")
        hook("Prompt hook, with its line", "prompt", tool_call("", {}))
        hook("Status line", "statusline", expect=b"%")
        timed("`--help`", [DELEGATION, "--help"])
    box.run([DELEGATION, "watch", "start"])
    time.sleep(5)
    for _ in range(runs * 6):
        hook("Banner, with the watcher on", "session-start", expect=b"delegation rate")
    box.run([DELEGATION, "watch", "stop"])
    box.run([DELEGATION, "gate", "arm", "--yes", "--force"])
    for _ in range(runs):
        box.append()
        took, reply = box.run(["sh", "-c", hook_command("pre-tool")], tool_call("Bash", HEREDOC))
        # Logs with no delegate, or with a spent quota, never lead to one.
        if b'"deny"' in reply:
            times["Pre-tool hook, a refresh and a denial"].append(took)
        timed("`explain --call`", [DELEGATION, "explain", "--call", box.append()])
    for _ in range(min(runs, 3)):
        box.run([DELEGATION, "savings", "--all"])
        for line in OTHER_COMMANDS:
            timed(f"`{line}`", [DELEGATION, *shlex.split(line)], codes=(0, 1, 3))
        timed("The next `report --all --json`", REPORT)
        for _ in range(3):
            box.append()
            timed("After `forget`, then an append: `report --all --json`", REPORT)
        timed("`cache clear`", [DELEGATION, "cache", "clear"])
    return {name: statistics.median(taken) for name, taken in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", help="a folder with .claude and .codex in it; it is only read")
    parser.add_argument("--ccusage", help="the path of the ccusage program")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with sandbox(options.home) as box:
        seconds = measure(box, options.home, options.ccusage, options.runs)
        box.settle()
        shutil.rmtree(box.own)
        memory = box.peak_megabytes(REPORT)
    print("| What | Median | Compared |\n|---|--:|--:|")
    for name, took in seconds.items():
        compared = f"{took / seconds[BARE]:.1f} x Python"
        if name.startswith(("First", "The same", "A")) and PEER in seconds:
            compared = f"{seconds[PEER] / took:.2f} x ccusage's speed"
        print(f"| {name} | {took * 1000:,.0f} ms | {compared} |")
    print(f"| Peak memory, cold, all processes | {memory:.0f} MB | |")


if __name__ == "__main__":
    main()
