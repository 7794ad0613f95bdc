import json
import re
import time

import pytest

from delegation.history.lock import history_lock
from tests.support import ago, eventually, patch, text


def test_the_banner_at_a_low_rate(home):
    home.work(delegated=50, typed=50, days_ago=8)
    home.work(delegated=100, typed=900)
    home.work(delegated=100, typed=0, cwd="/elsewhere")
    home.report()
    figures, gate, advice = home.banner().split("\n")
    assert re.sub(r"\d\d:\d\d", "TIME", figures) == (
        "Your delegation rate is 18.2%, down from 50.0%: in the last 7 days, delegates wrote 200 "
        "lines and the supervisor 900 (as of TIME). In this project it is 10.0%."
    )
    assert gate == (
        "The gate warns about writes of over 20 lines. It is not armed, so it blocks nothing."
    )
    assert "codex exec" in advice


@pytest.mark.parametrize(("typed", "is_low"), [(189, False), (190, True)])
def test_every_view_agrees_on_whether_the_rate_is_low(home, typed, is_low):
    home.work(delegated=10, typed=typed)
    views = {
        "report": "blocking threshold" in home.run("report").stdout,
        "check": home.run("check", "--min", "50%", code=None).returncode == 1,
        "banner": "To delegate large changes" in home.banner(),
        "status line": "low" in home.run("statusline").stdout,
        "gate status": home.json("gate", "status")["verdict"] == "warn",
        "hook": home.verdict() == "warn",
    }
    assert views == dict.fromkeys(views, is_low)


def test_the_banner_is_current_without_a_watcher(home, low):
    patch(home.codex(), 5000)
    banner = eventually(lambda: "ago" not in (shown := home.banner()) and shown)
    assert "86.3%" in banner
    assert "codex exec" not in banner


def test_a_slow_refresh_goes_on_in_the_background(home):
    home.work(delegated=100, typed=300)
    with history_lock():
        assert "first scan is running" in home.banner()
    home.settle()
    patch(home.codex(), 200)
    with history_lock():
        assert re.search(r"25\.0%.*as of \d+s ago", home.banner())
    eventually(lambda: home.run("statusline").stdout == "delegation 50.0%\n")


def test_references_are_labelled_and_the_metric_is_judged(home):
    home.work(delegated=300, typed=100)
    home.claude().call("Bash", {"command": f"python3 <<E\n{text(600)}E"})
    home.configure('[gate]\nmetric = "edit-tools"\nreference = ["lines", "tokens", "landed"]')
    home.report()
    banner = home.banner()
    assert "rate by edit-tools is 75.0%" in banner
    assert re.search(r"reference only: lines 30\.0%, tokens \d+\.\d%, landed n/a", banner)
    assert home.verdict() == "silent"


def test_arming_shows_the_past_and_asks(home, low):
    declined = home.run("gate", "arm", input="n\n", code=1)
    # Before the first day's call nothing had been written, so only the later two are judged.
    assert "would have denied 2 of the supervisor's 3 writing calls" in declined.stdout
    assert not home.json("gate", "status")["armed"]
    home.run("gate", "arm", input="y\n")
    status = home.json("gate", "status")
    assert (status["verdict"], status["to_clear"][0]) == (
        "deny",
        "Delegates write 180 more lines, which brings the rate to 25%.",
    )
    home.run("gate", "disarm")
    assert "not armed" in home.run("gate", "status").stdout


def test_arming_is_refused_on_thin_data(home):
    home.work(delegated=0, typed=300)
    assert "data for 1 day" in home.run("gate", "arm", "--yes", code=1).stderr
    for days in (1, 2):
        home.work(delegated=0, typed=300, days_ago=days)
    assert "delegate side is at zero" in home.run("gate", "arm", "--yes", code=1).stderr
    home.run("gate", "arm", "--yes", "--force")
    assert home.verdict() == "silent"


def test_pausing_everywhere_or_in_one_project(home, armed, tmp_path):
    home.run("gate", "pause", "30m", "--project")
    assert home.verdict() == "silent"
    assert home.verdict(cwd=str(tmp_path)) == "deny"
    assert "paused for another 30m" in home.banner()
    home.run("gate", "resume")
    assert home.verdict() == "deny"
    home.run("gate", "pause", "1h")
    assert home.verdict(cwd=str(tmp_path)) == "silent"
    home.run("gate", "pause", "0.01s")
    assert home.verdict() == "deny"


def test_a_changed_definition_suspends_blocking_until_armed_again(home, armed):
    patch(home.codex(ago(1)), 60, "gen.lock")
    home.report()
    home.configure('[count]\nexclude = ["*.lock"]')
    assert home.verdict() == "warn"
    home.settle()
    assert re.search(
        r"is 10\.0%(.|\n)*not blocking.*exclusions; the rate was 15\.6% before", home.banner()
    )
    home.run("gate", "disarm")
    assert "definition changed" in home.run("gate", "arm", "--yes", code=1).stderr
    state = json.loads((home.data / "gate.json").read_text())
    (home.data / "gate.json").write_text(
        json.dumps({**state, "changed_at": time.time() - 3 * 86401})
    )
    home.run("gate", "arm", "--yes")
    assert home.verdict() == "deny"


def test_a_gate_armed_under_another_counting_version_only_warns(home, armed):
    assert home.verdict() == "deny"
    state = json.loads((home.data / "gate.json").read_text())
    state["definition"]["counting version"] -= 1
    (home.data / "gate.json").write_text(json.dumps(state))
    assert home.verdict() == "warn"
    assert "counting version" in home.banner()


def test_the_log_says_whether_a_delegation_followed(home, armed):
    home.verdict()
    assert home.json("gate", "log")["events"][0]["delegated_after"] == 0
    patch(home.codex(ago(seconds=-30)), 44)
    assert re.search(r"denied +60 +10\.0% +yes, 44 lines", home.run("gate", "log").stdout)


def test_drift_that_zeroes_a_side_shows_and_suspends_blocking(home, armed):
    item = {"type": "FileEdit", "id": "e1", "status": "completed", "changes": {"/a.py": {}}}
    home.codex().row("event_msg", {"type": "item_completed", "item": item})
    assert home.verdict() == "warn"
    home.settle()
    assert "codex 0.177.4 logs writes that yield no lines" in home.banner()
    patch(home.codex(ago(seconds=-1)), 1)
    home.report()
    assert home.verdict() == "deny"
