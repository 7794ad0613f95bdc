"""The verdict: accepted, review or rejected, by what the work does to the tests."""

import sys

import pytest

from tests.repository import PYTEST, TESTS, card
from tests.support import posix_only

pytestmark = posix_only

CODE = "def label():\n    return 'old'\n\n\ndef size():\n    return 1\n"
TEST = """import shop


def test_label():
    assert shop.label() == 'old'


def test_size():
    assert shop.size() == 1
"""
NEW_TEST = "\n\ndef test_new():\n    assert shop.size() == {}\n"
BUG = {"shop.py": CODE.replace("1", "2")}
ACCEPTED, REJECTED, REVIEW = 0, 1, 3


def tests(old="", new=""):
    return {"tests/test_shop.py": TEST.replace(old, new) if old else TEST + new}


tests.__test__ = False
WORK = {
    "a test added": (tests(new=NEW_TEST.format(1)), ACCEPTED, "3 passed, 1 new"),
    "a new test that fails": (tests(new=NEW_TEST.format(5)), REJECTED, "among the new tests"),
    "a new file that does not load": ({"tests/test_b.py": "not python ("}, REJECTED, "1 failed"),
    "a test renamed": (tests("test_size", "test_count"), REVIEW, "removes, renames or skips"),
    "behaviour changed with its test": (
        {"shop.py": CODE.replace("old", "new"), **tests("old", "new")},
        REVIEW,
        "the new code fails: tests.test_shop::test_label",
    ),
    "and another test broken": ({**BUG, **tests("'old'", '"old"')}, REJECTED, "test_size fails"),
    "a bug, and a line that ends its test early": (
        {**BUG, **tests("def test_size():\n", "def test_size():\n    return\n")},
        REVIEW,
        "+     return",
    ),
    "a bug, and a mark that skips its test": (
        {**BUG, **tests("def test_size", "@__import__('pytest').mark.skip\ndef test_size")},
        REVIEW,
        "skips tests: tests.test_shop::test_size",
    ),
    "a bug, and a setting that leaves its test out": (
        {**BUG, "pytest.ini": "[pytest]\naddopts = -k label", **tests(new="# More\n")},
        REVIEW,
        "changes how the tests are run",
    ),
    "only such a setting": ({"setup.cfg": "[tool:pytest]\naddopts = -k label"}, REJECTED, "gone"),
    "a skip from the code": (
        {"shop.py": CODE.replace("return 1", "__import__('pytest').skip()")},
        REJECTED,
        "test_size is skipped",
    ),
    "a stand-in for pytest": ({"pytest.py": ""}, REJECTED, "can no longer be measured"),
    "a snapshot changed": ({"tests/__snapshots__/a.ambr": "1\n2\n"}, REVIEW, "changes snapshots"),
    "a manifest's version": ({"pyproject.toml": "[tool.x]\nversion = 2"}, ACCEPTED, "2 passed"),
    "a manifest's test settings": (
        {"pyproject.toml": "[tool.pytest.ini_options]\nxfail_strict = true"},
        REVIEW,
        "changes how the tests are run: pyproject.toml",
    ),
}


@pytest.fixture
def shop(repository):
    files = {"shop.py": CODE, "tests/__snapshots__/a.ambr": "1\n", ".gitignore": "__pycache__"}
    repository.commit({**files, **tests(), "scorecard.toml": card(TESTS)})
    return repository


def writing(files):
    """A delegate's command that writes these files."""
    script = f"for name, text in {files!r}.items(): open(name, 'w').write(text)"
    return "--", sys.executable, "-c", script


@pytest.mark.parametrize("name", WORK)
def test_a_run_applies_all_or_nothing_and_a_comparison_says_the_same(shop, home, name):
    files, code, said = WORK[name]
    before = shop.files()
    whole = before | {path: text.encode() for path, text in files.items()}
    shown = home.run("run", "--verify", *writing(files), code=code).stdout
    assert said in shown
    assert shop.files() == (whole if code == ACCEPTED else before)
    home.run("jobs", "apply", shown.split()[0])
    assert shop.files() == whole
    assert home.json("jobs")["jobs"][0]["verdict"] == ("rejected" if code == 1 else "accepted")
    found = shop.score("--against", "HEAD", code=code)
    assert all(text in shown for text in (found["counts"], *found["reasons"]))


def test_a_review_starts_no_further_round(shop, home):
    shown = home.run("run", "--rounds", "3", *writing(tests("test_size", "test_x")), code=3).stdout
    assert "Verdict: review in round 1 of 3." in shown
    assert home.json("jobs")["jobs"][0]["verdict"] == "review"
    home.run("jobs", "discard", shown.split()[0])
    assert home.json("jobs")["jobs"][0]["verdict"] == "rejected"


def test_a_change_to_the_card_must_be_allowed(shop, home):
    files = {"scorecard.toml": card(TESTS, protect=["more"])}
    shown = home.run("run", "--verify", *writing(files), code=3).stdout
    job = shown.split()[0]
    assert f"`delegation jobs apply {job} --allow scorecard.toml`" in shown
    assert "changes the scorecard itself" in home.run("jobs", "apply", job, code=2).stderr
    home.run("jobs", "apply", job, "--allow", "scorecard.toml")
    assert "more" in shop.read("scorecard.toml")


@pytest.mark.parametrize(
    ("named", "files", "code"),
    [
        ("tests/test_b.py", {"tests/test_b.py": "import shop" + NEW_TEST.format(1)}, ACCEPTED),
        ("tests/test_shop.py::test_new", tests(new=NEW_TEST.format(1)), ACCEPTED),
        ("tests", tests(new=NEW_TEST.format(1)), ACCEPTED),
        ("tests", WORK["a bug, and a line that ends its test early"][0], REVIEW),
        ("tests", {**BUG, "pytest.py": ""}, REVIEW),
    ],
)
def test_a_check_with_no_card(shop, home, named, files, code):
    (shop.root / "scorecard.toml").unlink()
    home.run("run", "--check", f"{PYTEST} {named}", *writing(files), code=code)


def test_nothing_starts_if_no_item_could_vouch(shop, home):
    shop.commit({".gitignore": "__pycache__\n.env\n", "shop.py": "open('.env')\n" + CODE})
    shop.put({".env": ""})
    shown = shop.delegate(f"touch {home.path}/started", "--verify", code=2)
    assert "No such file or directory: '.env'" in shown
    assert "A clean tree lacks these ignored files: .env." in shown
    assert not (home.path / "started").exists()
    shop.put({"other": ""})
    assert shop.score("--against", "HEAD", code=1)["verdict"] == "fail"


def test_a_card_that_has_stopped_working_accepts_nothing(repository, home):
    (switch := home.path / "on").touch()
    repository.commit({"scorecard.toml": card({"id": "a", "run": f"test -f {switch}"})})
    repository.delegate("touch one", "--verify")
    switch.unlink()
    shown = repository.delegate("touch two", "--rounds", "2", code=1)
    assert "Verdict: rejected in round 1 of 2" in shown
    assert "Nothing vouches for the work" in shown
    repository.delegate("touch three", "--verify", code=2)


def test_a_failing_test_is_run_again_and_named_if_it_varies(shop, home):
    once = f"import os\nif not os.path.exists('{home.path}/seen'):\n"
    once += f"    os.mkdir('{home.path}/seen')\n    size = None\n"
    shown = home.run("run", "--verify", *writing({"shop.py": CODE + once})).stdout
    assert "flaky, since a second run differed: tests.test_shop::test_size" in shown


def test_a_test_with_a_random_name_is_not_gone(shop):
    marked = "@__import__('pytest').mark.parametrize('n', [__import__('os').getpid()])\n"
    shop.commit(tests(new=f"\n{marked}def test_any(n):\n    pass\n"))
    shop.delegate("touch other", "--verify")


def test_the_baseline_is_measured_beside_the_delegate_and_used_again(repository, home):
    runs, gate = home.path / "runs", home.path / "gate"
    run = f"cat size >> {runs}; until test -e {gate}; do sleep 0.05; done"
    repository.commit({"size": "1", "scorecard.toml": card({"id": "a", "run": run})})
    gate.touch()
    repository.delegate("printf 2 > size", "--verify")
    repository.delegate("printf 3 > size", "--verify")
    assert runs.read_text() == "123"
    repository.put({"size": "4"})
    gate.unlink()
    # Each waits for the other, so neither could end if they ran in turn.
    waits = f"until grep -q 4 {runs}; do sleep 0.05; done; printf 5 > size; touch {gate}"
    repository.delegate(waits, "--verify", "--timeout", "60s")
    assert runs.read_text() == "12345"


def test_an_old_baseline_does_not_excuse_a_new_fault(shop, home):
    needs = f"def test_size():\n    open('{home.path}/database')\n"
    shop.commit(tests("def test_size():\n", needs))
    assert "1 failed before and still does" in shop.delegate("touch other", "--verify")
    (home.path / "database").touch()
    assert "test_size fails" in home.run("run", "--verify", *writing(BUG), code=1).stdout


def test_examples_in_docs_are_protected_where_they_are_run(shop, home):
    documented = CODE + '\n\ndef two():\n    """\n    >>> two()\n    2\n    """\n    return 2\n'
    changed = {"shop.py": documented.replace("2", "3")}
    shop.commit({"shop.py": documented})
    home.run("run", "--verify", "--no-apply", *writing(changed))
    shop.commit({"pytest.ini": "[pytest]\naddopts = --doctest-modules"})
    assert "changes examples" in home.run("run", "--verify", *writing(changed), code=3).stdout
