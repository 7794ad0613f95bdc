"""The Stop hook."""

import json
import os
import time

import pytest

from tests.repository import card, number
from tests.support import posix_only

pytestmark = posix_only


@pytest.fixture(autouse=True)
def sized(repository, home):
    run = f"touch {home.path}/ran; cat size"
    repository.commit({"size": "1", "scorecard.toml": card(number(run=run, max=5))})


def turn(repository, files, is_new=True):
    payload = {"cwd": str(repository.root), "session_id": "s"}
    if is_new:
        assert repository.home.hook("score-mark", payload) is None
    repository.put(files)
    return repository.home.hook("score-stop", payload)


def test_an_agent_is_sent_back_three_times_at_most(repository, home):
    repository.score()
    reply = turn(repository, {"size": "9"})
    assert reply["decision"] == "block"
    assert "9 is not at most 5" in reply["reason"]
    assert [bool(turn(repository, {}, is_new=False)) for _ in range(3)] == [True, True, False]


def test_what_the_user_broke_and_what_is_mended_send_no_one_back(repository, home):
    repository.score()
    assert turn(repository, {"size": "9"})
    assert turn(repository, {"size": "2"}, is_new=False) is None
    repository.put({"size": "9"})
    (home.path / "ran").unlink()
    assert turn(repository, {}) is None
    assert (home.path / "ran").exists() is False
    assert list(turn(repository, {"other": "1"})) == ["systemMessage"]


def test_a_change_to_tests_is_shown_to_the_user_and_sends_no_one_back(repository):
    tests = card({"id": "a", "run": "sh tests/t.sh"})
    repository.commit({"scorecard.toml": tests, "tests/t.sh": "grep 1 size"})
    repository.score()
    reply = turn(repository, {"size": "2", "tests/t.sh": "grep 2 size"})
    assert list(reply) == ["systemMessage"]
    assert "Scorecard verdict: review. 1 of 1 item passed." in reply["systemMessage"]
    assert "- grep 1 size\n  + grep 2 size" in reply["systemMessage"]


def test_a_prompt_stores_only_what_has_changed(repository, home):
    def stored():
        return {path: path.stat().st_mtime_ns for path in home.cache.glob("turns/*/objects/??/*")}

    repository.put({"data.bin": os.urandom(100_000)})
    time.sleep(0.05)
    home.hook("score-mark", {"cwd": str(repository.root), "session_id": "one"})
    ((large, written),) = (item for item in stored().items() if item[0].stat().st_size > 99_999)
    home.hook("score-mark", {"cwd": str(repository.root), "session_id": "two"})
    assert stored()[large] == written


def test_only_a_card_that_the_user_has_run_is_run(repository, home, monkeypatch):
    with monkeypatch.context() as in_an_agent:
        in_an_agent.setenv("CLAUDECODE", "1")
        repository.score()
    (home.path / "ran").unlink()
    assert turn(repository, {"size": "9"}) is None
    assert not (home.path / "ran").exists()
    repository.score(code=1)
    repository.commit({"scorecard.toml": repository.read("scorecard.toml") + "# Pulled\n"})
    (home.path / "ran").unlink()
    assert turn(repository, {"size": "99"}) is None
    assert (home.path / "ran").exists() is False


def test_a_fault_lets_the_agent_stop_and_leaves_the_gate_alone(repository, home):
    home.work(delegated=10, typed=300)
    home.run("gate", "arm", "--yes", "--force")
    before = home.verdict()
    repository.commit({"scorecard.toml": "junk"})
    assert turn(repository, {"size": "9"}) is None
    assert home.verdict() == before


def test_install_adds_it_only_when_asked_and_uninstall_removes_it(home):
    def events():
        return {
            k: len(v) for k, v in json.loads(home.settings.read_text()).get("hooks", {}).items()
        }

    home.change_settings(model="opus")
    home.run("install")
    assert "Stop" not in events()
    home.run("install", "--score")
    home.run("install")
    assert events() == {"SessionStart": 2, "UserPromptSubmit": 2, "PreToolUse": 1, "Stop": 1}
    home.run("uninstall")
    assert events() == {}


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("delegation score waive size --why x", "ask"),
        ("cd a && delegation score retire size --why x", "ask"),
        ("delegation score approve cards", "ask"),
        ("delegation score --against HEAD --allow=tests/a.py", "ask"),
        ("delegation run --verify --allow tests/a.py -- codex exec x", "ask"),
        ("delegation jobs apply 1a2b --allow scorecard.toml", "ask"),
        ("delegation jobs apply 1a2b", "silent"),
        ("delegation run --verify -- copilot --allow x", "silent"),
        ("delegation score --against HEAD", "silent"),
    ],
)
def test_loosening_is_put_to_the_user_while_armed(home, command, verdict):
    assert home.verdict("Bash", {"command": command}) == "silent"
    home.run("gate", "arm", "--yes", "--force")
    assert home.verdict("Bash", {"command": command}) == verdict


def test_with_a_card_the_advice_verifies(home, stand_in):
    home.work(delegated=10, typed=300)
    home.report()
    assert "delegation run --verify --rounds 2 -- codex exec" in home.told()[1]
