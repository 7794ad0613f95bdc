import sys

import duckdb
import pytest

from delegation.errors import DelegationError
from delegation.history import schema
from tests.support import ROOT, ago, lines_by_key, patch, posix_only, sides, write

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


@pytest.mark.parametrize("damage", ["garbage", "empty", "cut short", "blocks overwritten"])
def test_a_corrupt_store_is_set_aside_and_rebuilt(home, damage):
    home.work(delegated=5, typed=3)
    home.report()
    store = home.data / "history.duckdb"
    content = store.read_bytes()
    overwritten = content[:12288] + b"\x55" * (len(content) - 12288)
    spoiled = {"garbage": b"junk" * 5000, "empty": b"", "cut short": content[:20000]}.get(
        damage, overwritten
    )
    store.write_bytes(spoiled)
    done = home.run("report")
    assert "62.5%" in done.stdout
    (kept,) = home.data.glob("history.duckdb.damaged-*")
    assert kept.read_bytes() == spoiled
    assert kept.name in done.stderr


def test_a_newer_or_locked_store_is_left_as_it_is(home):
    home.work(delegated=5, typed=3)
    home.report()
    with duckdb.connect(home.data / "history.duckdb") as database:
        assert "open in another program" in home.run("report", code=1).stderr
        database.execute("UPDATE meta SET format_version = 999")
    assert "newer delegation" in home.run("report", code=1).stderr
    assert not list(home.data.glob("*damaged*"))


@pytest.mark.parametrize("version", range(1, schema.FORMAT_VERSION + 1))
def test_every_released_format_opens_whole(home, version):
    home.data.mkdir()
    released = ROOT / f"fixtures/history-v{version}.duckdb.zst"
    (home.data / "history.duckdb").write_bytes(zstd.decompress(released.read_bytes()))
    assert lines_by_key(home.report(by="agent")) == {"codex": 184, "claude": 67}


def test_a_migration_runs_whole_or_not_at_all(home, monkeypatch):
    home.work(delegated=5, typed=3)
    home.report()
    current = schema.FORMAT_VERSION
    monkeypatch.setattr(schema, "FORMAT_VERSION", current + 1)
    monkeypatch.setitem(schema.MIGRATIONS, current, "DELETE FROM typed; SELECT error('failed')")
    with pytest.raises(duckdb.Error):
        home.report()
    monkeypatch.setitem(schema.MIGRATIONS, current, "UPDATE typed SET added = added * 2")
    assert sides(home.report()) == sides(home.report()) == (10, 6)
    monkeypatch.setattr(schema, "FORMAT_VERSION", current)
    with pytest.raises(DelegationError, match="newer"):
        home.report()


def test_log_days_is_in_the_store_itself(home):
    write(home.claude(ago(1)), 3, call_id="toolu_a")
    fork = home.claude()
    write(fork, 3, call_id="toolu_a")
    write(fork, 4)
    home.report()
    with duckdb.connect(home.data / "history.duckdb", read_only=True) as database:
        assert database.sql("SELECT lines FROM log_days ORDER BY day").fetchall() == [(3,), (4,)]


@posix_only
def test_our_files_are_private_and_hold_no_code(home):
    log = home.claude()
    log.call("Write", {"file_path": "a.py", "content": "SECRET_CODE"})
    log.request("Bash", {"command": "echo SECRET_COMMAND > $(SECRET_TOOL)/b.py"})
    log.say("SECRET_PROMPT")
    patch(home.codex(git={"repository_url": "https://me:SECRET_TOKEN@example.com/a/b.git"}), 1)
    home.run("compare")
    home.run("report")
    for path in (home.data, home.cache, *home.data.rglob("*"), *home.cache.rglob("*")):
        assert path.stat().st_mode & 0o077 == 0, path
        assert path.is_dir() or b"secret" not in path.read_bytes().lower()
    with duckdb.connect(home.data / "history.duckdb", read_only=True) as database:
        stored = [database.sql(f"FROM {table}").fetchall() for table in schema.TABLES]
    assert "example.com/a/b" in str(stored)
    assert "secret" not in str(stored).lower()
