"""The card and its lock."""

import json

import pytest

from delegation.errors import UsageError
from delegation.scorecard import card as cards
from delegation.scorecard import patterns
from tests.repository import card, number
from tests.support import posix_only

pytestmark = posix_only

ITEM = '[[item]]\nid = "a"\nrun = "true"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ITEM + "junt = 'x'", "item 'a': junt: unknown key; did you mean 'junit'?"),
        (ITEM + "max = 3", "item 'a': max: unknown key; it belongs in an [[item]] with kind ="),
        (ITEM + "protect = []", "item 'a': protect: unknown key; move it above the first"),
        (ITEM + "kind = 'numbr'", "item 'a': kind: 'numbr' is unknown; did you mean 'number'?"),
        (ITEM + "kind = 'number'", "item 'a': max: missing; give max, min or both"),
        (ITEM + "kind = 'number'\nmax = '3'", "item 'a': max: expected a number, got text"),
        (ITEM + "kind = 'number'\nmax = nan", "item 'a': max: give a finite number"),
        (ITEM + "kind = 'number'\nmin = 2\nmax = 1", "item 'a': min: is above max; swap them"),
        (ITEM + "kind = 'number'\nmax = 1\nrepeat = 0", "repeat: expected a whole number >= 1"),
        (ITEM + "timeout = 'soon'", "item 'a': timeout: give seconds above 0"),
        (ITEM + "kind = 'design'\nreference = 'a'\ncandidate = 'a/b'", "candidate: it overlaps"),
        (ITEM + "kind = 'object'\non = 'a'\noff = 'b'\nmin = 1\nmeasure = 'sd'", "measure: 'sd'"),
        (ITEM + "kind = 'estimate'\nanswer = 'a'\nheld_out = '../a'", "held_out: give the name"),
        (ITEM + "runner = 'pytest'", "item 'a': runner: use one of unittest, jest, go, cargo"),
        (ITEM + ITEM, "item 'a': id: is used twice; rename one"),
        ("[[item]]\nid = 'a'", "item 'a': run: missing; add it"),
        ("[[item]]\nrun = 'a'", "item 1: id: missing; add it"),
        ("[[item]]\nid = '../a'\nrun = 'a'", "id: use up to 64 letters"),
        ("[item]\nid = 'a'", "item: begin each with [[item]]"),
        ("copy = ['../x']\n" + ITEM, "copy: '../x' must be a path inside the repository"),
        ("setup = 'x'", "it has no [[item]]; add one"),
        ("[[item]\n", "not valid TOML"),
    ],
)
def test_a_mistake_names_the_item_the_key_and_the_fix(text, message):
    with pytest.raises(UsageError) as raised:
        cards.parse(text.encode())
    assert message in str(raised.value)


def test_a_card_as_windows_saves_it():
    assert cards.parse(ITEM.replace("\n", "\r\n").encode("utf-8-sig")) == cards.parse(ITEM.encode())
    with pytest.raises(UsageError, match="save it again as UTF-8"):
        cards.parse(ITEM.encode("utf-16"))


@pytest.mark.parametrize(
    ("pattern", "covered", "free"),
    [
        ("tests/**", "tests/a/b.py", "src/tests/b.py"),
        ("**/conftest.py", "conftest.py", "my_conftest.py"),
        ("*.snap", "a/b.snap", "a.snapshot"),
        ("tests", "a/Tests/b.py", "tests2/b.py"),
        ("./data", "data/x", "a/data/x"),
        ("src/*.py", "src/a.py", "src/a/b.py"),
        ("app/[id]/**", "app/[id]/page.tsx", "app/x/page.tsx"),
        ("app/[[...slug]]", "app/[[...slug]]/page.tsx", "app/page.tsx"),
        ("*.test.[jt]s", "src/a.test.ts", "a.test.cs"),
    ],
)
def test_patterns(pattern, covered, free):
    assert patterns.matches([pattern], covered) is True
    assert patterns.matches([pattern], free) is False


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        (card(number(max=11), protect=["t/**"]), "item 'size': max: it is frozen as 10"),
        (card(number(max=10, noise=5), protect=["t/**"]), "noise: it is frozen unset"),
        (card(number(run="echo 1", max=10), protect=["t/**"]), 'run: it is frozen as "cat size"'),
        (card(number("other", max=10), protect=["t/**"]), "item 'size': it is frozen, and missing"),
        (card(number(max=10), protect=["t/*.py"]), "protect: 't/**' is frozen"),
        (card(number(max=10), protect=["t/**", "!t/a"]), "'!t/a' narrows a frozen list"),
        ("", "scorecard.toml is missing or empty"),
        (card(number(max=10, why="New"), number("more", min=1), protect=["t", "u"]), ""),
    ],
)
def test_a_frozen_card_can_only_grow(repository, home, changed, message):
    repository.commit({"size": "5", "scorecard.toml": card(number(max=10), protect=["t/**"])})
    home.run("score", "freeze")
    repository.put({"scorecard.toml": changed})
    for command in (["score"], ["score", "freeze"], ["run", "--verify", "touch", "x"]):
        assert message in home.run(*command, code=2 if message else 0).stderr


def test_freeze_can_tag(repository, home):
    repository.commit({"size": "5", "scorecard.toml": card(number(max=10))})
    home.run("score", "freeze", "--tag")
    home.run("score", "freeze", "--tag")
    first, second = repository.git("tag").split()
    assert second == f"{first}.2"
    assert repository.item("--against", first)["change"] == "same"


def test_a_waived_item_is_documented_until_it_gets_worse(repository, home):
    repository.commit({"size": "15", "scorecard.toml": card(number(max=10))})
    assert repository.item(code=1)["status"] == "fail"
    home.run("score", "waive", "size", "--why", "The font alone is 12")
    assert json.loads(repository.read("scorecard.lock"))["waived"]["size"]["value"] == 15
    for size, status in (("15", "documented"), ("12", "documented"), ("16", "fail"), ("9", "pass")):
        repository.put({"size": size})
        assert repository.item(code=int(status == "fail"))["status"] == status
    assert "nothing to record" in home.run("score", "waive", "size", "--why", "x", code=1).stderr
    assert [score["value"] for score in home.json("score", "log")["scores"]] == [15, 15, 12, 16, 9]
    assert repository.git("rev-parse", "HEAD")[:8] in home.run("score", "log", "size").stdout


def test_a_waiver_covers_only_the_tests_that_failed_then(cart, home):
    home.run("score", "waive", "tests", "--why", "Known")
    assert cart.item()["status"] == "documented"
    cart.put({"cart.py": "def total(items):\n    return 6\n\n\ndef size(items):\n    return 0\n"})
    assert cart.item(code=1)["status"] == "fail"


def test_a_retired_item_may_leave_the_card(repository, home):
    repository.commit({"scorecard.toml": card(number(max=1), {"id": "b", "run": "true"})})
    home.run("score", "freeze")
    repository.put({"scorecard.toml": card({"id": "b", "run": "true"})})
    home.run("score", "retire", "size", "--why", "The bundle is gone")
    assert repository.item()["id"] == "b"
    assert "it is retired" in home.run("score", "--only", "size", code=2).stderr


def test_freeze_says_what_a_clean_tree_lacks(repository, home):
    repository.commit(
        {".gitignore": ".env", "scorecard.toml": card({"id": "a", "run": "cat .env"})}
    )
    repository.put({".env": ""})
    shown = home.run("score", "freeze").stdout
    assert "A clean tree lacks these ignored files: .env." in shown
    assert "Froze a." in shown


@pytest.mark.parametrize(
    ("given", "seconds"),
    [("'1h30m'", 5400), ("'90s'", 90), ("'1d'", 86400), ("'7'", 7), (2.5, 2.5)],
)
def test_a_timeout_is_read_as_an_options_duration_is_or_as_seconds(given, seconds):
    (item,) = cards.parse(f"{ITEM}timeout = {given}".encode()).items
    assert item.seconds == seconds
