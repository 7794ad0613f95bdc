"""No edit of anyone's is lost."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from delegation import cli
from delegation.system import detached
from tests.repository import card
from tests.support import COMMAND, eventually, git, posix_only, text

pytestmark = posix_only

PASSING = card({"id": "a", "run": "true"})


def edit(line):
    return f"sed -i.bak 's/^line_{line} .*/by {line}/' shared.py; rm shared.py.bak"


def test_four_runs_at_once_and_the_user(repository, home):
    repository.commit({"shared.py": text(100), "mine.txt": "", "scorecard.toml": PASSING})
    jobs = []
    for line in (10, 30, 50, 70):
        waits = f"touch {home.path}/{line}; until [ -f {home.path}/go ]; do sleep 0.05; done"
        jobs.append(
            repository.delegate(
                f"{edit(line)}; touch new{line}; {waits}", "--verify", "--detach"
            ).strip()
        )
        eventually((home.path / str(line)).exists)
    (home.path / "go").touch()
    typed = 0
    while not all((repository.root / f"new{line}").exists() for line in (10, 30, 50, 70)):
        with open(repository.root / "shared.py", "a") as shared:
            shared.write(f"user {(typed := typed + 1)}\n")
        assert typed < 600
        time.sleep(0.15)
    for job in jobs:
        assert "Applied to" in home.run("jobs", "wait", job).stdout
    others = [line for line in repository.read("shared.py").splitlines() if line[:4] != "line"]
    assert others == ["by 10", "by 30", "by 50", "by 70", *(f"user {n + 1}" for n in range(typed))]


@pytest.mark.parametrize(
    ("meanwhile", "named"),
    [
        ("echo mine > shared.py", "shared.py"),
        ("rm shared.py", "shared.py"),
        ("echo 2 > new", "new"),
    ],
)
def test_a_conflict_applies_nothing_and_says_how_to_go_on(repository, home, meanwhile, named):
    repository.commit({"shared.py": text(20), "other": "1"})
    script = f"{edit(3)}; echo 1 > new; rm other; cd {home.path}/../app; {meanwhile}"
    shown = repository.delegate(script, "--worktree", code=1)
    job = shown.split()[0]
    assert f"Nothing was applied: {named} changed meanwhile" in shown
    assert f"delegation jobs apply {job}" in shown
    assert len(repository.git("status", "-s").splitlines()) == 1
    home.run("jobs", "apply", job, code=1)
    git(repository.root, "stash", "-u")
    home.run("jobs", "apply", job)
    assert repository.git("status", "-s") == " D other\n M shared.py\n?? new\n"


def test_line_endings_and_permissions_stay_as_the_user_has_them(repository):
    git(repository.root, "config", "core.autocrlf", "true")
    repository.commit({"a.txt": "1\r\n2\r\n"})
    (repository.root / "a.txt").chmod(0o600)
    repository.delegate("printf '3\\r\\n' >> a.txt", "--worktree")
    assert repository.files() == {"a.txt": b"1\r\n2\r\n3\r\n"}
    assert (repository.root / "a.txt").stat().st_mode & 0o777 == 0o600


def test_an_ignored_file_of_the_users_is_not_overwritten(repository):
    repository.commit({".gitignore": ".env\n"})
    repository.put({".env": "SECRET=1\n"})
    repository.delegate("rm .gitignore; echo X=1 > .env", "--worktree", code=1)
    assert repository.read(".env") == "SECRET=1\n"


# It dies just before the given step: a tree made, a command started, or a user's file changed.
DYING_RUNNER = """
import os, runpy, signal, sys
steps_left, root = int(os.environ["STEP"]), os.getcwd()

def count(event, arguments):
    global steps_left
    is_users = event in ("os.rename", "os.remove") and root in ascii(arguments)
    starts = event == "subprocess.Popen" and ("read-tree" in arguments[1] or arguments[0] != "git")
    if (is_users or starts) and (steps_left := steps_left - 1) == -1:
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(count)
runpy.run_module("delegation.jobs.runner", run_name="__main__")
"""


def test_a_kill_at_any_step_leaves_all_or_nothing(repository, monkeypatch, capsys):
    repository.commit({"a": "1", "b": "1", "gone": "1", "scorecard.toml": PASSING})
    repository.put({"a": "staged"})
    git(repository.root, "add", "a")
    old, inside, states = repository.files(), repository.inside_git(), []
    new = {"a": b"2\n", "b": b"2\n", "d/c": b"2\n", "scorecard.toml": PASSING.encode()}
    runner = [sys.executable, "-c", DYING_RUNNER]
    monkeypatch.setattr(detached, "python", lambda _, *arguments: [*runner, *arguments])
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    for step in itertools.count():
        monkeypatch.setenv("STEP", str(step))
        script = "mkdir d; echo 2 | tee a b d/c; rm gone"
        with suppress(SystemExit):
            cli.main(["run", "--verify", "--stdin", os.devnull, "sh", "-c", script])
        shown = capsys.readouterr().out
        states.append(repository.files())
        assert (states[-1] in (old, new), repository.inside_git(), repository.leftovers()) == (
            True,
            inside,
            [],
        )
        assert ("Applied to" in shown) == (states[-1] == new)
        if " done after " in shown:
            break
        shutil.rmtree(repository.root / "d", ignore_errors=True)
        repository.put(old)
    assert (states.count(old) > 4, states.count(new) > 3) == (True, True)


@pytest.mark.parametrize(
    "command", [["score", "--against", "HEAD"], ["run", "--verify", "touch", "x"]]
)
def test_after_all_is_killed_the_next_command_sweeps_up(repository, home, command):
    noted = home.path / "pid"
    repository.commit(
        {"scorecard.toml": card({"id": "a", "run": f"echo $$ > {noted}; exec sleep 300"})}
    )
    with subprocess.Popen([*COMMAND, *command], stdin=subprocess.DEVNULL) as ours:
        item = psutil.Process(int(eventually(lambda: noted.exists() and noted.read_text())))
        parent = item.parent()
        ours.send_signal(signal.SIGSTOP)
        parent.kill()
        ours.kill()
    assert repository.leftovers()
    eventually(lambda: home.run("config") and not repository.leftovers())
    assert not item.is_running() or item.status() == psutil.STATUS_ZOMBIE
