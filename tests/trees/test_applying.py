"""No edit of anyone's is lost."""

import os
import signal
import subprocess
import time

import psutil
import pytest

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
    script = f"{edit(3)}; echo 1 > new; rm other; cd $DELEGATION_CHECKOUT; {meanwhile}"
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


def test_a_filter_strips_nothing_from_the_users_file(repository):
    git(repository.root, "config", "filter.strip.clean", "grep -v ^OUTPUT")
    repository.commit({".gitattributes": "*.ipynb filter=strip", "n.ipynb": "1\nOUTPUT\n2\n"})
    repository.delegate("echo 3 >> n.ipynb", "--worktree")
    assert repository.read("n.ipynb") == "1\nOUTPUT\n2\n3\n"


def test_a_file_committed_with_crlf_under_text_auto_is_no_conflict(repository):
    repository.commit({"a.txt": "1\r\n"})
    repository.commit({".gitattributes": "* text=auto"})
    repository.delegate("printf '2\\r\\n' >> a.txt", "--worktree")
    assert repository.files()["a.txt"] == b"1\r\n2\r\n"


@pytest.mark.parametrize("options", [[], ["--sparse-index"]])
def test_a_file_outside_a_sparse_checkout(repository, options):
    repository.commit({"x/f": "1\n", "y/f": "2\n", "y/g": "3\n"})
    git(repository.root, "sparse-checkout", "set", *options, "x")
    assert "git sparse-checkout add" in repository.delegate("rm y/g", "--worktree", code=1)
    repository.delegate("echo 3 >> y/f", "--worktree")
    assert repository.files() == {"x/f": b"1\n", "y/f": b"2\n3\n"}


def test_a_renamed_file_keeps_its_permissions(repository):
    repository.commit({"key": "secret"})
    (repository.root / "key").chmod(0o600)
    repository.delegate("mv key Key", "--worktree")
    assert (repository.root / "Key").stat().st_mode & 0o777 == 0o600


def test_nothing_is_written_through_a_link_that_replaced_a_folder(repository, home):
    repository.commit({"docs/a": "1"})
    swap = f"cd $DELEGATION_CHECKOUT; mv docs {home.path}; ln -s {home.path}/docs docs"
    shown = repository.delegate(f"echo 2 > docs/b; {swap}", "--worktree", code=1)
    assert "docs is a file or a link now" in shown
    assert os.listdir(home.path / "docs") == ["a"]


def test_work_is_not_applied_to_another_branch(repository, home):
    repository.commit({"a": "1\n"})
    switch = "git -C $DELEGATION_CHECKOUT checkout -qb release"
    shown = repository.delegate(f"echo 2 >> a; {switch}", "--worktree", code=1)
    assert "began on the branch main, and you are now on the branch release" in shown
    job = shown.split()[0]
    home.run("jobs", "apply", job, code=1)
    assert "--any-branch" in home.run("jobs", "continue", job, "More", code=1).stderr
    assert repository.read("a") == "1\n"
    home.run("jobs", "apply", job, "--any-branch")
    assert repository.read("a") == "1\n2\n"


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
