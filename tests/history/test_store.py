import duckdb
import pytest

from delegation.agents import rows
from delegation.history import schema
from delegation.ingest.runs import RunRow
from tests.support import ago, patch, posix_only, sides, write


def test_a_newer_or_locked_store_is_left_as_it_is(home):
    home.work(delegated=5, typed=3)
    home.report()
    with duckdb.connect(home.data / "history.duckdb") as database:
        assert "open in another program" in home.run("report", code=1).stderr
        database.execute("UPDATE meta SET format_version = 999")
    assert "newer delegation" in home.run("report", code=1).stderr
    assert not list(home.data.glob("*damaged*"))


def test_another_programs_database_is_left_as_it_is(home):
    home.data.mkdir()
    with duckdb.connect(home.data / "history.duckdb") as database:
        database.execute("CREATE TABLE theirs AS SELECT 1")
    assert "is not a delegation history" in home.run("report", code=1).stderr


@pytest.mark.parametrize(
    ("table", "record"),
    {
        "contexts": rows.SessionContext,
        "typed": rows.WriteRow,
        "outcomes": rows.CallOutcome,
        "replies": rows.ReplyUsage,
        "main_models": rows.MainModel,
        "quotas": rows.QuotaRow,
        "signs": rows.UncountedEvent,
        "activity": rows.CallTime,
        "launches": rows.AgentLaunch,
        "runs": RunRow,
        "replaced": rows.RereadCall,
    }.items(),
)
def test_each_field_of_a_row_has_its_column(table, record):
    # A context is put in the columns' order when it is stored.
    arrange = sorted if record is rows.SessionContext else list
    assert arrange(record.__match_args__) == arrange(schema.STAGED[table])


@posix_only
@pytest.mark.parametrize("linked", ["history.duckdb", ""])
def test_a_link_is_written_through_and_never_started_afresh(home, linked):
    home.work(delegated=5, typed=3, days_ago=3)
    home.work(delegated=50, typed=30, cwd="/work/zq-hidden")
    home.report()
    home.delete_logs()
    link, disk = home.data / linked, home.path / "disk"
    disk.mkdir()
    link.rename(disk / "kept")
    link.symlink_to(disk / "kept")
    home.run("forget", "--project", "zq-hidden", "--yes")
    assert link.is_symlink()
    assert not any(b"zq-" in file.read_bytes() for file in disk.rglob("*") if file.is_file())
    disk.rename(home.path / "unmounted")
    for command in (["report"], ["history"], ["forget", "--all", "--yes"]):
        assert f"{link} is a link to" in home.run(*command, code=1).stderr
    (home.path / "unmounted").rename(disk)
    assert sides(home.report()) == (5, 3)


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
