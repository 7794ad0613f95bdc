import duckdb
import pytest

from tests.support import ago, heredoc, posix_only, text, write


def trouble(home, code):
    checks = home.json("doctor", code=code)["checks"]
    assert all(check["next_step"] for check in checks if check["status"] != "pass")
    # These two depend on what else runs on the machine.
    own = [check for check in checks if check["name"] not in ("second run", "stalled runs")]
    return {check["name"]: check["status"] for check in own if check["status"] != "pass"}


@pytest.fixture
def healthy(home):
    home.work(delegated=300, typed=100)
    home.claude().call("Bash", {"command": heredoc("a.py", 5)})
    home.run("install")
    home.report()


@posix_only
def test_doctor_passes_a_healthy_home_also_after_its_logs_shrink(home, healthy):
    assert trouble(home, 0) == {}
    for log in home.path.glob(".claude/projects/*/*.jsonl"):
        log.write_bytes(log.read_bytes().splitlines(keepends=True)[0])
    assert "pass  fresh read: 3 calls" in home.run("doctor").stdout


def test_doctor_fails_a_missing_side(home):
    write(home.claude(), 300)
    found = trouble(home, 1)
    assert (found["both sides"], found["rate not stuck"], found["hooks"]) == (
        "fail",
        "fail",
        "warn",
    )


@posix_only
@pytest.mark.parametrize(
    "tampering",
    [
        "UPDATE typed SET added = added + 1",
        "DELETE FROM typed WHERE added = 5",
        "DELETE FROM outcomes WHERE level = 2",
    ],
)
def test_doctor_catches_a_history_that_differs_from_the_logs(home, healthy, tampering):
    with duckdb.connect(home.data / "history.duckdb") as database:
        database.execute(tampering)
    found = trouble(home, 1)
    assert (found["fresh read"], "hook agrees" in found) == ("fail", "UPDATE" in tampering)
    home.run("cache", "clear")
    assert trouble(home, 0) == {}


@posix_only
@pytest.mark.parametrize(
    "change", [lambda _: "{}", lambda old: old.replace("/bin/python", "/bin/gone")]
)
def test_doctor_notices_hooks_that_are_gone_or_dead(home, healthy, change):
    home.settings.write_text(change(home.settings.read_text()))
    assert trouble(home, 1) == {"hooks": "fail"}


@posix_only
@pytest.mark.parametrize(
    ("tool", "fields", "result"),
    [
        ("SaveFile", {"path": "a.py", "content": text(9)}, {}),
        ("Write", {"file_path": "a.py", "body": text(9)}, {}),
        ("Apply", {"ops": []}, {"toolUseResult": {"structuredPatch": []}}),
    ],
)
def test_doctor_notices_format_drift(home, healthy, tool, fields, result):
    log = home.claude(ago(seconds=-2))
    log.result(log.request(tool, fields), **result)
    assert trouble(home, 1) == {"format drift": "fail"}
    write(log, 1)
    assert trouble(home, 0) == {"format drift": "warn"}
