"""Items, and the comparison of two trees."""

import json
import os
import random
import sys
from xml.etree import ElementTree

import pexpect
import psutil
import pytest

from delegation.scorecard import numbers
from tests.repository import card, number
from tests.support import COMMAND, git, posix_only

pytestmark = posix_only


def junit(cases, code=0):
    run = f"echo '<testsuite>{cases}</testsuite>' > $SCORE_OUT/j.xml; exit {code}"
    return {"run": run, "junit": "$SCORE_OUT/j.xml"}


def test_what_cannot_be_measured_never_passes(repository):
    items = {
        "missing": ({"run": "no-such-tool"}, "a program is missing"),
        "slow": ({"run": "sleep 30", "timeout": 0.2}, "timed out"),
        "no-tests": (junit(""), "no tests ran"),
        "skipped": (junit('<testcase name="a"><skipped/></testcase>'), "no tests ran"),
        "no-file": ({"run": "true", "junit": "$SCORE_OUT/j.xml"}, "it wrote no"),
        "stale": ({"run": "true", "junit": "old.xml"}, "it wrote no"),
        "cut": (junit("<testcase"), "not JUnit XML"),
        "words": (number(run="echo 5 kB", max=9), "not a number: '5 kB'"),
        "nan": (number(run="echo nan", max=9), "not finite"),
        "failed": (number(run="echo 5; false", max=9), "its command failed"),
        "key": (number(run="""echo '{"a": true}'""", key="a", max=9), "a number under 'a'"),
        "noisy": (number(run="echo x >> n; wc -l < n", max=9, repeat=5, noise=1), "not repeat"),
    }
    text = card(*({**fields, "id": name} for name, (fields, _) in items.items()))
    old = '<testsuite><testcase name="a"/></testsuite>'
    repository.put({"scorecard.toml": text, "old.xml": old})
    found = repository.score(code=1)["items"]
    assert [item["status"] for item in found] == ["unmeasurable"] * len(items)
    assert [item["id"] for item in found if items[item["id"]][1] not in item["reason"]] == []


def test_values_and_statuses(repository):
    text = card(
        number("last", "echo building; echo 12.5; echo done >&2", max=20),
        number("key", """printf '{\n"a": {"b": [7]}}'""", key="a.b.0", min=8),
        number("median", "echo x >> n; echo $(( $(wc -l < n) == 3 ? 900 : 4 ))", max=5, repeat=3),
        {"id": "lies", **junit('<testcase name="a"><failure/></testcase>')},
        {"id": "crashes", **junit('<testcase name="a"/>', code=3)},
        {"id": "bare", "run": 'test -z "$(ls $SCORE_OUT)$(cat)" -a $SCORE_PORT -gt 0 -a -d .git'},
    )
    repository.put({"scorecard.toml": text, "src/a": ""})
    found = repository.home.json("score", code=1, cwd=repository.root / "src", input="typed")
    assert [(item["status"], item["value"]) for item in found["items"]] == [
        *(("pass", 12.5), ("fail", 7), ("pass", 4), ("fail", 1), ("fail", 0), ("pass", None))
    ]


def test_a_server_that_an_item_leaves_is_ended(repository):
    leave = f"{sys.executable} -c \"import subprocess as s; print(s.Popen(['sleep', '300'], "
    leave += 'start_new_session=True).pid)"'
    repository.put({"scorecard.toml": card(number(run=leave, min=1))})
    pid = int(repository.item()["value"])
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    ("before", "after", "change", "code"),
    [
        ("5", "8", "worse", 0),
        ("5", "12", "worse", 1),
        ("20", "21", "same", 1),
        ("20", "23", "worse", 1),
        ("20", "15", "better", 0),
        ("20", "broken", "worse", 1),
        ("broken", "20", "better", 0),
    ],
)
def test_a_comparison_fails_on_a_regression_or_if_it_shows_nothing(
    repository, before, after, change, code
):
    repository.commit({"size": before, "scorecard.toml": card(number(max=10, noise=2))})
    repository.put({"size": after})
    assert repository.item("--against", "HEAD", code=code)["change"] == change


def test_a_comparison_takes_all_uncommitted_work_and_touches_nothing(repository):
    count = number(run="cat *.n | wc -l; touch made-by-it", max=99)
    repository.commit({"a.n": "\n", "b.n": "\n", "gone.n": "\n", ".gitignore": "ignored.n"})
    repository.put({"a.n": "\n" * 2})
    git(repository.root, "stash")
    repository.put({"a.n": "\n" * 4, "scorecard.toml": card(count)})
    git(repository.root, "add", "a.n")
    repository.put({"b.n": "\n" * 8, "new.n": "\n" * 16, "ignored.n": "\n" * 32})
    (repository.root / "gone.n").unlink()
    before = repository.files(), repository.inside_git()
    item = repository.item("--against", "HEAD")
    assert (item["before"]["value"], item["value"]) == (3, 28)
    assert (repository.files(), repository.inside_git(), repository.leftovers()) == (*before, [])


def test_the_card_comes_from_the_base_and_a_change_to_tests_needs_a_review(cart, home):
    cart.put({"tests/test_cart.py": "def test_total():\n    pass\n", "scorecard.toml": "junk"})
    found = cart.score("--against", "HEAD", code=3)
    assert found["protected_changes"] == ["scorecard.toml", "tests/test_cart.py"]
    assert found["verdict"] == "review"
    assert "It removes, renames or skips tests: tests.test_cart::test_size." in found["reasons"]
    shown = home.run("score", "--against", "HEAD", "--out", home.path / "out", code=3).stdout
    assert "Verdict: review. 1 passed; 1 gone." in shown
    for name in ("summary.md", "index.html"):
        assert "-     assert total([(3, 2)]) == 6" in (home.path / "out" / name).read_text()


@pytest.mark.parametrize("given", ["reports/TEST-*.xml", "reports", "**/TEST-*.xml"])
def test_junit_from_a_pattern_or_a_folder(repository, given):
    each = (
        "echo \"<testsuite><testcase classname='$c' name='t'/></testsuite>\" > reports/TEST-$c.xml"
    )
    item = {"id": "a", "run": f"for c in A B; do {each}; done", "junit": given}
    stale = '<testsuite><testcase name="old"><failure/></testcase></testsuite>'
    repository.put({"scorecard.toml": card(item), "reports/TEST-old.xml": stale})
    assert repository.item()["details"] == {"tests": 2, "skipped": 0, "failing": []}


def test_junit_dialects(repository):
    cases = '<testcase name="both"><skipped/><failure/></testcase>'
    cases += '<testcase name="off" status="disabled"/>' + '<testcase name="same"/>' * 3
    other = {"id": "b", "run": "echo '<test-run/>' > $SCORE_OUT/j.xml", "junit": "$SCORE_OUT"}
    repository.put({"scorecard.toml": card({"id": "a", **junit(cases)}, other)})
    first, second = repository.score(code=1)["items"]
    assert first["details"] == {"tests": 5, "skipped": 1, "failing": ["both"]}
    assert "it begins with <test-run>" in second["reason"]


def test_one_test_mended_does_not_hide_another_broken(cart):
    cart.put({"cart.py": "def total(items):\n    return 6\n\n\ndef size(items):\n    return 0\n"})
    item = cart.item("--against", "HEAD", code=1)
    assert (item["value"], item["before"]["value"], item["change"]) == (1, 1, "worse")


def test_the_sides_take_turns(repository, home):
    timed = number(run=f"cat size >> {home.path}/order; cat size", max=9, repeat=4)
    repository.commit({"size": "1", "scorecard.toml": card(timed)})
    repository.put({"size": "2"})
    repository.score("--against", "HEAD")
    assert (home.path / "order").read_text() == "12211221"


@pytest.mark.parametrize(("size", "change", "runs"), [(0, "same", 9), (12, "worse", 27)])
def test_a_doubtful_difference_is_measured_again(repository, size, change, runs):
    scattered = "echo x >> n; echo $(( $(wc -l < n) % 9 * 5 + $(cat size) ))"
    item = number(run=scattered, max=99, repeat=9)
    repository.commit({"size": "0", "scorecard.toml": card(item)})
    repository.put({"size": str(size)})
    (found,) = repository.score("--against", "HEAD")["items"]
    assert found["change"] == change
    assert len(found["details"]["samples"]) == runs


def test_the_rank_test_tells_a_slowdown_from_chance():
    chance = random.Random(7)

    def times(scale):
        """Within 5% or so, but one in fifty is disturbed."""
        return [
            scale * chance.gauss(1, 0.05) * (1.5 if chance.random() < 0.02 else 1) for _ in range(9)
        ]

    assert sum(numbers.differ_significantly(times(1), times(1)) for _ in range(1000)) < 50
    assert sum(numbers.differ_significantly(times(1), times(1.3)) for _ in range(1000)) > 950


def test_the_reports(cart, home):
    cart.put({"cart.py": "def size(items):\n    return '<b>\\x1b[31m'\n\n\ntotal = size\n"})
    shown = home.run("score", "--against", "HEAD", "--out", "out", code=1).stdout
    assert "what passed before: tests.test_cart::test_size fails" in shown
    out = cart.root / "out"
    assert "assert size([(3, 2)]) == 1" in (out / "summary.md").read_text()
    assert json.loads((out / "metrics.json").read_text())["verdict"] == "fail"
    assert ElementTree.parse(out / "junit.xml").getroot().get("failures") == "1"
    assert "&lt;b&gt;" in (out / "index.html").read_text()
    assert "2 failed" in (out / "tests/output.txt").read_text()
    assert cart.git("status", "-s") == " M cart.py\n"


@pytest.mark.parametrize("name", ["index.html", "summary.md", "metrics.json", "junit.xml"])
def test_reports_replace_only_our_own(repository, home, name):
    repository.put({"scorecard.toml": card({"id": "a", "run": "true"}), f"site/{name}": "Mine"})
    assert "is not ours" in home.run("score", "--out", "site", code=2).stderr
    assert os.listdir(repository.root / "site") == [name]
    for _ in range(2):
        home.run("score", "--out", "new")


def test_a_terminal_shows_progress(repository):
    repository.put({"scorecard.toml": card({"id": "slow-item", "run": "cat gate"})})
    os.mkfifo(repository.root / "gate")
    terminal = pexpect.spawn(
        COMMAND[0], [*COMMAND[1:], "score"], env={**os.environ, "TERM": "xterm"}
    )
    terminal.expect("slow-item")
    (repository.root / "gate").write_text("")
    terminal.expect("Every item passes")
