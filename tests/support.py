"""A user's home folder, and the ways in which users reach the product."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from compression import zstd
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import chain
from pathlib import Path

import pytest

import delegation
from delegation import api
from delegation.agents.collector import Collector
from delegation.agents.listing import LogFile
from delegation.agents.position import Position
from delegation.demo.logs import ClaudeLog, CodexLog
from delegation.ingest import update
from delegation.system import detached
from delegation.system.lock import is_held
from tests import forked

ROOT = Path(__file__).parent.parent
RELEASED = ROOT / "fixtures" / "released-0.1.0"
SCORE = ROOT / "fixtures" / "score"
RECORDED = ROOT / "fixtures" / "recorded"
COMMAND = [sys.executable, "-m", "delegation"]
OPUS, SONNET, HAIKU = "claude-opus-5-6", "claude-sonnet-5-6", "claude-haiku-5-5"

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, links or a shell")


def text(lines, prefix=""):
    return "".join(f"{prefix}line_{number} = {number}\n" for number in range(lines))


def heredoc(path, lines):
    return f"cat > {path} <<'EOF'\n{text(lines)}EOF"


def ago(days=0, **more):
    """A moment that many days back. Today's is a moment ago."""
    now = datetime.now(UTC)
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    return max(now - timedelta(seconds=5), midnight) - timedelta(days=days, **more)


def at(timestamp):
    return datetime.fromisoformat(timestamp).replace(tzinfo=UTC)


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return result


def crowd(size):
    """Threads whose processes yield the CPU, so that tests beside them keep to their own limits."""
    return ThreadPoolExecutor(size, initializer=getattr(os, "nice", abs), initargs=(19,))


def read_log(agent, path, **options):
    """The collector after one read of a whole log."""
    log = LogFile(agent, str(path), os.stat(path))
    found = Collector(agent, log.path, Position.start_of(log), **options)
    found.read()
    return found


def sides(report):
    return report["delegate_lines"], report["supervisor_lines"]


def lines_by_key(report):
    roles = ("delegate", "supervisor", "independent", "unsupervised")
    return {g["key"]: sum(g[f"{role}_lines"] for role in roles) for g in report["groups"]}


def write(log, lines, path="app.py", **more):
    return log.call("Write", {"file_path": path, "content": text(lines)}, **more)


def patch(log, lines, path="app.py", **more):
    return log.patch(f"*** Add File: {path}\n{text(lines, '+')}", **more)


def every_byte(folder):
    """Each file's content and mode, and each link's target."""
    paths = (Path(parent, name) for parent, *names in os.walk(folder) for name in chain(*names))
    return {
        path: os.readlink(path)
        if path.is_symlink()
        else (path.is_file() and path.read_bytes(), path.stat().st_mode)
        for path in paths
    }


def git(folder, *arguments, **variables):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    command = ["git", "-C", str(folder), *identity, *arguments]
    subprocess.run(command, check=True, capture_output=True, env={**os.environ, **variables})


class Home:
    def __init__(self, folder):
        self.path = folder / "home"
        self.own = self.path / "own"
        self.data, self.cache = self.own / "data", self.own / "cache"
        self.project = folder / "app"
        self.settings = self.path / ".claude" / "settings.json"
        for made in (self.own, self.project, self.settings.parent):
            made.mkdir(parents=True)

    def configure(self, toml):
        (self.own / "config.toml").write_text(toml, encoding="utf-8")

    def claude(self, when=None, cwd=None, **more):
        return ClaudeLog(self.path / ".claude", str(cwd or self.project), when or ago(), **more)

    def codex(self, when=None, cwd=None, *header, **more):
        return CodexLog(
            self.path / ".codex", str(cwd or self.project), when or ago(), *header, **more
        )

    def work(self, delegated, typed, days_ago=0, cwd=None):
        write(self.claude(ago(days_ago), cwd), typed)
        patch(self.codex(ago(days_ago), cwd), delegated)

    def supervise(self, when=None):
        """A supervisor's call that writes nothing, so that delegates' lines are in the rate."""
        self.claude(when).call("Read", {"file_path": "app.py"})

    def supervise_the_recordings(self):
        for hour in range(0, 48, 6):
            self.supervise(at("2027-01-01T00:00") + timedelta(hours=hour))

    def copy_recorded(self, name, folder=RECORDED):
        """Put a recorded set where its client keeps logs, and return its right values."""
        for source in filter(Path.is_dir, (folder / name).iterdir()):
            own = ".local/share/opencode" if source.name == "opencode" else f".{source.name}"
            shutil.copytree(source, self.path / own, dirs_exist_ok=True)
            for dump in (self.path / own).glob("*.sql"):
                with closing(sqlite3.connect(dump.with_suffix(".db"))) as database:
                    database.executescript(dump.read_text("utf-8"))
        return json.loads((folder / name / "expected.json").read_text())

    def report(self, **options):
        windowed = options.keys() & {"days", "since", "until"}
        return delegation.report(all_time=not windowed, **options)

    def cold_report(self, **options):
        """From the logs alone. The history and the cache stay as they are."""
        fresh = self.path / "cold"
        shutil.rmtree(fresh, ignore_errors=True)
        with pytest.MonkeyPatch.context() as changed:
            changed.setenv("DELEGATION_HOME", str(fresh))
            # In memory, since writing files that are never read again is half of an update's time.
            changed.setattr(api, "update", lambda asked: update._update(asked, 0, saves=False))
            return self.report(**options)

    def run(self, *arguments, code=0, input="", **more):
        words = list(map(str, arguments))
        # Any other option is about how the process is started.
        if forked.CAN_FORK and more.keys() <= {"cwd"}:
            done = forked.run(words, input, **more)
        else:
            options = {"capture_output": True, "encoding": "utf-8", "timeout": 300, **more}
            done = subprocess.run([*COMMAND, *words], input=input, **options)
        assert code is None or done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *arguments, **more):
        return json.loads(self.run(*arguments, "--json", **more).stdout)

    def hook(self, event, payload, **more):
        """Run the hook's own process, and return its reply, if any."""
        given = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        command = detached.python_command("delegation.hook", *event.split())
        done = subprocess.run(command, input=given, capture_output=True, timeout=120, **more)
        assert (done.returncode, done.stderr) == (0, b"")
        assert done.stdout.isascii()
        return json.loads(done.stdout) if done.stdout else None

    def call(self, tool="Write", fields=None, **more):
        """What Claude Code sends before a tool call; by default a large Write."""
        return {
            "session_id": "session-1",
            "tool_use_id": f"toolu_{os.urandom(8).hex()}",
            "cwd": str(self.project),
            "model": OPUS,
            "tool_name": tool,
            "tool_input": fields or {"file_path": "big.py", "content": text(60)},
            **more,
        }

    def verdict(self, *call, **more):
        reply = self.hook("pre-tool", self.call(*call, **more))
        return reply["hookSpecificOutput"].get("permissionDecision", "warn") if reply else "silent"

    def told(self, *call, **more):
        """The verdict on a call, and all that the model hears with it."""
        reply = self.hook("pre-tool", self.call(*call, **more))["hookSpecificOutput"]
        words = reply.get("permissionDecisionReason") or reply["additionalContext"]
        return reply.get("permissionDecision", "warn"), words

    def change_settings(self, **changes):
        before = json.loads(self.settings.read_text()) if self.settings.exists() else {}
        self.settings.write_text(json.dumps({**before, **changes}))

    def banner(self, **more):
        reply = self.hook("session-start", {"cwd": str(self.project), "source": "startup", **more})
        assert reply["systemMessage"] == reply["hookSpecificOutput"]["additionalContext"]
        assert len(reply["systemMessage"].split("\n")) <= 3
        return reply["systemMessage"]

    def settle(self):
        """Wait for a refresh that a hook started."""
        claim, lock = self.cache / "refresh.started", str(self.cache / "refresh.lock")
        deadline = time.monotonic() + 2
        while claim.exists() and time.monotonic() < deadline and not is_held(lock):
            time.sleep(0.03)
        eventually(lambda: not is_held(lock))

    def delete_logs(self):
        for folder in (".claude/projects", ".codex"):
            shutil.rmtree(self.path / folder, ignore_errors=True)

    def own_files_with(self, *names):
        files = (path for path in self.own.rglob("*") if path.is_file())
        return [f.name for f in files if any(name.encode() in f.read_bytes() for name in names)]

    def unpack_release(self):
        """Put in place the data folder that release 0.1.0 left."""
        self.data.mkdir()
        packed = (RELEASED / "history.duckdb.zst").read_bytes()
        (self.data / "history.duckdb").write_bytes(zstd.decompress(packed))
        shutil.copy(RELEASED / "forgotten.json", self.data)
