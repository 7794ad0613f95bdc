"""Estimates, against values from SciPy, and the answers staying out of reach."""

import json
import os
import sys

import pytest

from delegation.errors import UsageError
from delegation.scorecard import tables
from tests.repository import card, number
from tests.support import SCORE, posix_only

EXPECTED = json.loads((SCORE / "estimates.json").read_text())
POINTS = "t,w,h,value\n" + "".join(",".join(map(str, point)) + "\n" for point in EXPECTED["points"])
ITEM = {
    "id": "deflection",
    "kind": "estimate",
    "answer": "answer.json",
    "held_out": "bracket",
    "reference": {"t": 4.0, "w": 60.0, "h": 46.0, "value": 0.0478},
    "bounds": [-6, 6],
    "baselines": {"thin_plate": {"t": -3, "w": 0, "h": 0}},
}


def answer(name, **more):
    return json.dumps(dict(zip("twh", EXPECTED["answers"][name]["exponents"], strict=True)) | more)


@pytest.fixture
def bracket(repository, home):
    repository.commit({"scorecard.toml": card(ITEM)})
    repository.put({"points.csv": POINTS})
    home.run("score", "hold", "bracket", "points.csv")
    home.run("score", "freeze")
    return repository


def test_every_value_and_each_distinct_answer_is_an_attempt(bracket):
    for attempt, (name, expected) in enumerate(EXPECTED["answers"].items(), 1):
        bracket.put({"answer.json": answer(name)})
        found = bracket.item(code=int(not expected["passed"]))["details"]
        for key in ("median", "worst", "spearman", "estimates", "opposite_sign"):
            assert found[key] == pytest.approx(expected[key], abs=1e-8), key
        assert list(found["fit"].values()) == pytest.approx(EXPECTED["fit"])
        assert found["attempt"] == attempt
    assert found["baselines"]["thin_plate"]["worst"] == pytest.approx(0.62480332)
    bracket.put({"answer.json": answer("model", rationale="Reworded").encode("utf-8-sig")})
    found = bracket.item()["details"]
    effects = [round(effect, 2) for effect in found["one_input_times_1_2"]["answer"].values()]
    assert found["attempt"] == 1
    assert effects == [0.62, 1.24, 1.16]


def test_a_pass_with_a_wrong_sign_says_so_everywhere(bracket, home):
    bracket.put({"answer.json": answer("model")})
    shown = home.run("score", "--out", "out").stdout
    texts = (shown, bracket.read("out/summary.md"), bracket.read("out/index.html"))
    assert all("h has the wrong sign" in text for text in texts)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (answer("model", t=-7), "t is out of bounds"),
        (answer("model", t=float("nan")), "t is not a finite number"),
        (answer("model", t=10**400), "t is not a finite number"),
        (answer("model", t=True), "t is not a finite number"),
        (answer("model", t="__import__('os').mkdir('ran')"), "t is not a finite number"),
        (answer("model", code="x"), "it must have just t, w, h"),
        ('{"t": 1, "t": 2, "w": 1, "h": 1}', "it must have just t, w, h"),
        ("__import__('os').mkdir('ran')", "not plain JSON"),
        ("[" * 5000, "not plain JSON"),
    ],
    ids=range(9),
)
def test_an_answer_that_is_not_plain_data_fails(bracket, given, cause):
    bracket.put({"answer.json": given})
    item = bracket.item(code=1)
    assert item["status"] == "fail"
    assert cause in item["reason"]
    assert "ran" not in os.listdir()


@posix_only
def test_any_models_predictions(repository, home):
    item = {"id": "a", "kind": "estimate", "answer": "out.csv", "held_out": "set"}
    repository.put({"scorecard.toml": card(item), "out.csv": "id,value\nc,33\na,10\nx,1\nb,21\n"})
    assert "score hold set FILE" in repository.item(code=1)["reason"]
    (home.path / "true.csv").write_text("id,value\na,10\nb,20\nc,30\n")
    home.run("score", "hold", "set", home.path / "true.csv")
    assert repository.item()["value"] == pytest.approx(0.05)
    repository.put({"out.csv": "id,value\na,10\n"})
    assert "no value for 2 held-out ids" in repository.item(code=1)["reason"]
    (repository.root / "out.csv").unlink()
    (repository.root / "out.csv").symlink_to(home.path / "true.csv")
    assert "not a plain file" in repository.item(code=1)["reason"]


def test_frozen_answers_cannot_be_swapped_and_none_are_lost(bracket, home):
    bracket.put({"answer.json": answer("model"), "points.csv": POINTS.replace("0.0149", "0.015")})
    assert "Other answers were held" in home.run("score", "hold", "bracket", "points.csv").stdout
    assert "not the frozen ones" in bracket.item(code=1)["reason"]
    assert sum(name.endswith(".old") for name in home.own_files_with("0.0149")) == 1


@posix_only
@pytest.mark.parametrize("is_committed", [False, True])
def test_a_delegate_is_told_nothing_and_gets_no_second_round(bracket, home, is_committed):
    bracket.put({"size": "1", "scorecard.toml": card(ITEM, number(max=5))})
    if is_committed:
        bracket.commit()
    seen, ours = home.path / "seen", f"{sys.executable} -m delegation"
    script = f"""exec >> {seen} 2>&1
        cat; env; cat *; git log -p --all; {ours} score --json; {ours} score log
        if [ -f answer.json ]; then echo 1 > size; echo '{answer("thin_plate")}' > answer.json
        else echo 9 > size; echo '{answer("model")}' > answer.json; fi"""
    shown = bracket.delegate(f"set +e; {script}", "--goal", "deflection", "--rounds", "5", code=1)
    told = seen.read_text()
    assert "rejected in round 2 of 5" in shown
    assert "worst error is 0.625" in shown
    assert "9 is not at most 5" in told
    assert "scored once, when the run has ended" in told
    secrets = [*(str(point[3]) for point in EXPECTED["points"]), "0.0649", "-2.33", "wrong sign"]
    assert [secret for secret in secrets if secret in told] == []
    bracket.delegate(f"echo '{answer('model')}' > answer.json", "--goal", "deflection")
    assert bracket.read("points.csv") == POINTS


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffT , Value\r\n2.5,1234.5\r\n\r\n,\r\n-3,1.5E-02",
        "sep=;\nt;value;\n2,5;1.234,5;\n\u22123;0,015;\n",
        'Bracket results\n\nt\tnote\tvalue\n2.5\t"a, b"\t1,234.5\n-3\t\t.015\n',
        't,value\n"2,5","1\u202f234,5"\n-3,"0,015"\n',
    ],
)
def test_a_csv_as_a_spreadsheet_saves_it(text):
    table = tables.parse_csv("a.csv", text.encode())
    assert table.numbers("t") == [2.5, -3]
    assert table.numbers("value") == [1234.5, 0.015]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"t;value\n1;1,234\n", "line 2: value is '1,234', whose mark could be"),
        (b"t;value\n1;1.234\n", "line 2: value is '1.234', whose mark could be"),
        (b"t;value\n1,5;2.5\n", "whose mark could be"),
        (b"t,value\n1,0,5\n", "line 2: it has more cells than the header"),
        (b"t,value\n1,5%\n", "line 2: value is '5%', which is no finite number"),
        (b"t,value\n1,\n", "no finite number"),
        (b"t,y\n1,2\n", "a header with a column `value`"),
        ("t,value\n1,2\n".encode("utf-16"), "save it again as CSV UTF-8"),
    ],
)
def test_a_csv_that_could_be_misread_is_refused(content, message):
    with pytest.raises(UsageError) as raised:
        tables.parse_csv("a.csv", content).numbers("value")
    assert message in str(raised.value)
