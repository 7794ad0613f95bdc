"""A kill or a full disk at each step leaves the old state or the new one, whole."""

import itertools
import shutil
from contextlib import closing

import pytest

from delegation.history import copies, rebuild, schema
from tests import forked
from tests.support import lines_by_key

pytestmark = pytest.mark.skipif(not forked.CAN_FORK, reason="needs signals and a safe fork")

# Just before the given step that changes one of the history's files, it dies or the disk fills.
INTERRUPTED = """
import os, resource, signal, sys

def count(event, arguments):
    global steps_left
    changes = event in ("os.rename", "os.remove", "os.chmod", "shutil.copyfile")
    if changes and os.path.exists(arguments[0]) and "/cache/" not in arguments[0]:
        steps_left -= 1
        if steps_left == -1:
            os.write(1, b"interrupted")
            if way == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

sys.addaudithook(count)
"""
BOTH, SHOP = {"shop": 660, "zq-other": 8}, {"shop": 660}


def add_another_project(home):
    home.work(delegated=5, typed=3, cwd="/work/zq-other")
    home.report()
    home.delete_logs()


def migration(home):
    return ["report"], SHOP, SHOP


def backup(home):
    add_another_project(home)
    return ["history", "backup", "--yes", str(home.own / "copy")], BOTH, BOTH


def renewal(home):
    home.report()
    add_another_project(home)
    return ["history"], BOTH, BOTH


def recovery(home):
    home.report()
    add_another_project(home)
    (home.data / "history.duckdb").write_bytes(b"")
    return ["report"], BOTH, BOTH


def restore(home):
    home.run("history", "backup", home.path / "copy")
    shutil.rmtree(home.data)
    add_another_project(home)
    return ["history", "restore", str(home.path / "copy")], {"zq-other": 8}, BOTH


def forget(home):
    home.report()
    add_another_project(home)
    return ["forget", "--project", "zq-other", "--yes"], BOTH, SHOP


def gathered_rows():
    """Every row that the history's files give, as a recovery would find them."""
    with closing(rebuild.gather().store) as store:
        return {table: store.rows(f"FROM {table} ORDER BY ALL") for table in schema.TABLES}


@pytest.mark.parametrize("way", ["kill", "full disk"])
@pytest.mark.parametrize("prepare", [migration, backup, renewal, recovery, restore, forget])
def test_each_step(home, prepare, way):
    home.unpack_release()
    arguments, old, new = prepare(home)
    before, states = shutil.copytree(home.own, home.path / "before"), []
    for step in itertools.count():
        shutil.rmtree(home.own)
        shutil.copytree(before, home.own)
        done = forked.run(arguments, prelude=f"way, steps_left = {way!r}, {step}{INTERRUPTED}")
        assert "fault of ours" not in done.stderr
        report = home.report(by="project")
        states.append(lines_by_key(report))
        assert states[-1] in ([new] if done.returncode == 0 else [old, new])
        assert "loss" not in report["scan"]
        if "zq-other" not in states[-1]:
            assert home.own_files_with("zq-other") == []
        if (home.own / "copy").exists():
            assert copies.verify_file(str(home.own / "copy")).is_sound
        # The backup is whole too.
        rows = gathered_rows()
        (home.data / "history.duckdb").unlink()
        assert gathered_rows() == rows
        if "interrupted" not in done.stdout:
            break
    assert states[0] == old
    assert states[-1] == new
    assert done.returncode == 0
    assert step > 1
