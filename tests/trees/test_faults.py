"""Whatever goes wrong, the delegate's bytes survive and the user's stay as they are."""

import json
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from delegation import cli
from delegation.jobs import records
from delegation.system import detached
from tests.repository import card
from tests.support import git, posix_only

pytestmark = posix_only

# The process that sees a run through, with a fault just before its n-th change to the disk that
# is made inside the given module.
FAULTY_RUNNER = """
import errno, json, os, resource, runpy, signal, sys
kind, module, left, root = json.loads(os.environ["FAULT"])
is_full = False

def is_inside(name):
    frame = sys._getframe()
    while frame and not frame.f_code.co_filename.endswith(f"/{name}.py"):
        frame = frame.f_back
    return bool(frame)

def hook(event, arguments):
    global left, is_full
    creates = event in ("os.mkdir", "os.link") or (event == "open" and arguments[2] & os.O_CREAT)
    if not creates and event not in ("os.rename", "os.remove", "subprocess.Popen"):
        return
    if kind == "edit":
        target = os.fsdecode(arguments[event == "os.rename"]) if event[:4] == "os.r" else ""
        if target == f"{root}/{module}" and (left := left - 1) == -1:
            with open(target, "rb+") as file:
                content = file.read()
                file.seek(0)
                file.write(b"last moment\\n" + content)
    elif is_inside(module) and not is_inside("monitor") and (left := left - 1) == -1:
        if kind == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        # This fails Git's writes too.
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        is_full = True
    if is_full and creates:
        raise OSError(errno.ENOSPC, "No space left on device")

sys.addaudithook(hook)
runpy.run_module("delegation.jobs.runner", run_name="__main__")
"""
# Makes the delegate's changes, and the edits that the user makes meanwhile.
DELEGATE = """
import json, os, resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
own, users, nested, done = json.loads(open(sys.argv[1]).read())
for root, changes in ((".", own), (os.environ["DELEGATION_CHECKOUT"], users)):
    for name, file in sorted(changes.items(), key=lambda item: bool(item[1])):
        path = os.path.join(root, name)
        if not file:
            os.remove(path)
            continue
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as written:
            written.write(file[0].encode("latin-1"))
        os.chmod(path, file[1])
if nested:
    subprocess.run(["git", "init", "-q", nested], check=True)
open(done, "w").close()
"""
SETTINGS = {
    "core.autocrlf": ["true", "input", "false"],
    "core.fileMode": ["true", "false"],
    "core.eol": ["lf", "crlf"],
    "core.ignoreCase": ["true", "false"],
    "filter.strip.clean": ["grep -av ^OUTPUT", "cat"],
    "filter.strip.smudge": ["cat", "tr a-z A-Z"],
}
ATTRIBUTES = ["* text=auto", "*.txt filter=strip", "*.txt eol=crlf", "*.txt ident"]
NAMES = ["a.txt", "b.txt", "c d.txt", "src/é.txt", "src/deep/e.txt", "f.txt", "g.txt"]
# How many changes to the disk each module makes, roughly.
STEPS = {"isolated": 260, "saved_work": 60, "applying": 25, "atomic_apply": 30}


def contents(root):
    """Each file outside `.git` as its text and its permissions."""
    paths = (path for path in root.rglob("*") if path.is_file())
    found = {path.relative_to(root).as_posix(): path for path in paths}
    return {
        name: (path.read_bytes().decode("latin-1"), path.stat().st_mode & 0o777)
        for name, path in found.items()
        if not name.startswith(".git/")
    }


def random_text(chance):
    ending = chance.choice(["\n", "\r\n"])
    lines = [f"line {chance.random()} $Id$" for _ in range(8)] + ["OUTPUT \xff"]
    chance.shuffle(lines)
    return "".join(line + (ending if chance.random() < 0.9 else "\n") for line in lines)


def make_project(repository, chance):
    for key, values in SETTINGS.items():
        git(repository.root, "config", key, chance.choice(values))
    attributes = "\n".join(chance.sample(ATTRIBUTES, chance.randint(0, 3)))
    passing = card({"id": "a", "run": "true"})
    repository.put(
        {".gitattributes": attributes, ".gitignore": "lib/\n", "scorecard.toml": passing}
    )
    for number, name in enumerate([*NAMES, *chance.sample(NAMES, 2), "lib/mine.txt"]):
        repository.put({name: random_text(chance).encode("latin-1")})
        (repository.root / name).chmod(chance.choice([0o644, 0o755, 0o600]))
        if number == len(NAMES) - 2:
            repository.commit()
    git(repository.root, "add", chance.choice(NAMES))


def make_changes(before, chance):
    """Returns the delegate's changes, the user's, and what the checkout holds after both."""
    own, users, after = {}, {}, dict(before)
    kinds = ["edit", "edit", "both", "user", "rename", "remove", "mode", "endings"]
    for name in NAMES:
        (text, mode), kind = before[name], chance.choice(kinds) if name != "a.txt" else "edit"
        if kind in ("edit", "both"):
            own[name] = after[name] = (text + random_text(chance), mode)
        if kind in ("both", "user"):
            users[name] = ("meanwhile\n" + text, mode)
            after[name] = ("meanwhile\n" + after[name][0], mode)
        if kind in ("rename", "remove"):
            own[name] = None
            del after[name]
        if kind == "rename":
            new = chance.choice([name.upper(), f"moved/{name}", f"{name}/inside"])
            own[new] = after[new] = (text, mode)
        if kind == "mode":
            own[name] = after[name] = (text, {0o644: 0o755, 0o755: 0o644, 0o600: 0o700}[mode])
        if kind == "endings":
            own[name] = after[name] = (text.replace("\r\n", "\n").replace("\n", "\r\n"), mode)
    for name in chance.sample(["new.txt", "nested/n.txt", "src/lib/ignored.txt", "lib/i.txt"], 3):
        own[name] = (random_text(chance), 0o644)
        after |= {} if "lib/" in name else {name: own[name]}
    return own, users, after


def run_here(capsys, *arguments):
    code = cli.main(list(map(str, arguments)))
    return code, "".join(capsys.readouterr())


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "27"))))
def test_no_byte_is_lost_or_changed_by_accident(repository, home, monkeypatch, capsys, seed):
    chance, root = random.Random(seed), repository.root
    os.umask(0o022)
    make_project(repository, chance)
    before, inside_git = contents(root), repository.inside_git()
    own, users, after = make_changes(before, chance)
    kind = ["kill", "full", "edit"][seed % 3]
    module = "a.txt" if kind == "edit" else chance.choice(list(STEPS))
    step = 0 if kind == "edit" else chance.randrange(STEPS[module])
    if kind == "edit":
        after["a.txt"] = ("last moment\n" + after["a.txt"][0], after["a.txt"][1])
    nested, done = "nested" * ("nested/n.txt" in own), home.path / "done"
    (script := home.path / "script").write_text(json.dumps([own, users, nested, str(done)]))
    monkeypatch.setenv("FAULT", json.dumps([kind, module, step, str(root)]))
    runner = [sys.executable, "-c", FAULTY_RUNNER]
    monkeypatch.setattr(detached, "python_command", lambda _, *arguments: [*runner, *arguments])
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(records, "_GRACE_SECONDS", 60)
    command = ("run", "--verify", "--stdin", os.devnull, sys.executable, "-c", DELEGATE, script)

    _, shown = run_here(capsys, *command)
    _, shown = run_here(capsys, "jobs", "wait", job := shown.split()[0])
    assert "a fault of ours" not in shown
    if not done.exists():
        assert contents(root) == before
        # What the fault left half made must not spoil the next run.
        monkeypatch.setenv("FAULT", json.dumps([kind, module, -2, str(root)]))
        _, shown = run_here(capsys, *command)
        job = shown.split()[0]
    assert "It changed nothing" not in shown
    assert contents(root) == (after if "Applied to" in shown else before | users)
    code, shown = run_here(capsys, "jobs", "apply", job)
    assert code == 0, shown
    assert contents(root) == after
    assert repository.inside_git() == inside_git
    assert repository.leftovers() == []
    kept = Path(records.read(job).file("kept"), "files")
    for name in (name for name in own if "lib/" in name):
        assert contents(kept)[name] == own[name]
        assert name in shown
    assert (kept / "nested/.git/HEAD").exists() == bool(nested)


def test_a_real_full_disk_keeps_the_tree(repository, home, monkeypatch):
    """The data folder is a small file system of its own, which the delegate fills."""
    home.data.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", home.data]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount")
    try:
        repository.commit({"a": "1\n"})
        fill = f"seq 50000 > big; cat /dev/zero > {home.data}/filler || true"
        shown = repository.delegate(fill, "--worktree", code=1)
        assert "The work stays in its tree" in shown
        (home.data / "filler").unlink()
        home.run("jobs", "apply", shown.split()[0])
        assert repository.read("big").count("\n") == 50000
        assert home.json("cache")["tree_sets"] == 1
    finally:
        subprocess.run(["umount", "--lazy", home.data], check=True)
