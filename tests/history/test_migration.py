"""What each release stored. See fixtures/README.md for what it was given."""

from collections import Counter

import duckdb
import pytest

from delegation.history import schema
from tests.support import RELEASED, ROOT, at, lines_by_key, patch, sides, write, zstd

KEPT = {"2026-03-02": 220, "2026-03-04": 440}


def write_the_released_logs(home):
    for day in (1, 2, 3, 4):
        cwd, noon = "/work/zq-hidden" if day == 3 else "/work/shop", f"2026-03-0{day}T12:0"
        log = home.claude(at(noon + "0"), cwd, session=f"supervisor-{day}")
        write(log, 10 * day, call_id=f"toolu_day{day}x")
        log = home.codex(at(noon + "1"), cwd, session=f"delegate-{day}")
        patch(log, 100 * day, call_id=f"call_day{day}x")


def test_every_format_has_a_way_in():
    assert list(schema.READ_AS) == list(range(1, schema.FORMAT_VERSION + 1))


def test_format_1_opens_whole_and_is_kept_as_it_was(home):
    home.data.mkdir()
    released = zstd.decompress((ROOT / "fixtures/history-v1.duckdb.zst").read_bytes())
    (home.data / "history.duckdb").write_bytes(released)
    assert lines_by_key(home.report(by="agent")) == {"codex": 184, "claude": 67}
    assert (home.data / "history.format-1").read_bytes() == released
    with duckdb.connect(home.data / "history.duckdb", read_only=True) as database:
        assert database.sql("SELECT format_version FROM meta").fetchall() == [(2,)]
    assert home.json("history")["recovery"] is None


def test_format_2_opens_whole(home):
    home.data.mkdir()
    released = zstd.decompress((ROOT / "fixtures/history-v2.duckdb.zst").read_bytes())
    (home.data / "history.duckdb").write_bytes(released)
    assert sides(home.report()) == (3397, 2273)
    # A rebuild reads every column of every table.
    home.run("forget", "--before", "2001-01-01", "--yes")
    assert sides(home.report()) == (3397, 2273)
    delegates = home.json("savings", "--all")["roles"]["delegate"]
    assert (delegates["input_tokens"], delegates["output_tokens"]) == (685_011, 78_651)
    verdicts = Counter(each["verdict"] for each in home.json("handoffs", "--all")["handoffs"])
    assert verdicts == {"accepted": 12, "rejected": 2, None: 5}
    assert home.json("history")["recovery"] is None


@pytest.mark.parametrize("with_logs", [False, True])
def test_a_released_folder_keeps_its_numbers_and_what_it_forgot(home, with_logs):
    home.unpack_release()
    if with_logs:
        write_the_released_logs(home)
    report = home.report()
    assert lines_by_key(report) == KEPT
    assert sides(report) == (600, 60)
    tokens = home.report(metric="tokens")
    assert (tokens["delegate_tokens"], tokens["supervisor_tokens"]) == (817 + 1667, 74 + 144)
    assert home.own_files_with("zq-hidden") == []
    # Also when the history is lost with its backup.
    for file in home.data.glob("history.*"):
        file.unlink()
    assert lines_by_key(home.report()) == (KEPT if with_logs else {})


@pytest.mark.parametrize("with_history", [False, True])
def test_a_released_export_gives_the_same_numbers(home, with_history):
    if with_history:
        home.unpack_release()
        write_the_released_logs(home)
    report = home.report(include=[str(RELEASED / "export.parquet")])
    assert lines_by_key(report) == KEPT
    assert sides(report) == (600, 60)


def test_a_released_folder_with_a_bad_write_ahead_log_is_saved(home):
    home.unpack_release()
    (home.data / "history.duckdb.wal").write_bytes(b"\x64\x00\x62" + bytes(5000))
    assert lines_by_key(home.report()) == KEPT


def test_a_damaged_list_of_what_was_forgotten_stops_the_migration(home):
    home.unpack_release()
    (home.data / "forgotten.json").write_text("[{")
    assert "forgotten.json is damaged" in home.run("report", code=1).stderr
