"""The scorecard, with the real clients and the real hook managers."""

import re
import subprocess

import pytest

from tests.e2e.mock_anthropic import Call
from tests.e2e.mock_responses import custom_tool_call, message
from tests.e2e.test_advice import arm, following
from tests.repository import card, number
from tests.support import ROOT, git, sides, text

pytestmark = pytest.mark.e2e


def changing(name, old, new):
    patch = f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old}\n+{new}\n*** End Patch"
    return custom_tool_call(f"call_{len(old)}_{len(new)}", "apply_patch", patch)


def test_claude_is_denied_and_codex_passes_in_round_two(home, cart, claude, codex):
    heard_by_codex = []
    bug, mended = (
        f"    return sum({part} for price, count in items)" for part in ("price", "price * count")
    )

    def second_round(request):
        heard_by_codex.append(str(request["input"]))
        return changing("cart.py", "    return 0", "    return len(items)")

    first = [
        changing("cart.py", bug, mended),
        changing("cart.py", "    return len(items)", "    return 0"),
    ]
    codex.load({"work": [*first, message("All tests pass."), second_round]})

    def supervisor(hear):
        yield Call("Write", {"file_path": str(cart.root / "cart2.py"), "content": text(60)})
        for call in following(hear()):
            yield Call("Bash", {**call.input, "run_in_background": False})

    arm(home)
    heard = claude({"main": supervisor})
    assert "Verdict: accepted in round 2 of 2" in heard
    assert "tests.test_cart::test_size fails" in heard_by_codex[0]
    assert cart.git("status", "-s") == " M cart.py\n"
    assert cart.item()["status"] == "pass"
    handoffs = home.json("handoffs")["handoffs"]
    assert [(h["verdict"], h["project"], h["files"]) for h in handoffs] == [
        ("accepted", "app", [f"{cart.root}/cart.py"])
    ] * 2
    assert sides(home.report()) == (96, 810)


def test_claude_reads_a_review_and_applies_the_work(home, repository, claude, codex):
    code, test = "    return 'Cart is empty'", "    assert message() == 'Cart is empty'"
    tests = f"from cart import message\n\n\ndef test_message():\n{test}\n"
    repository.commit({"cart.py": f"def message():\n{code}\n", "tests/test_cart.py": tests})
    home.run("score", "init")
    reworded = [
        changing(name, line, line.replace("Cart", "Your cart"))
        for name, line in (("cart.py", code), ("tests/test_cart.py", test))
    ]
    codex.load({"work": reworded})

    def supervisor(hear):
        run = "delegation run --verify --rounds 2 -- codex exec -s workspace-write"
        yield Call("Bash", {"command": f"{run} '[script:work] Say Your cart'"})
        assert "Your" not in repository.read("cart.py")
        yield Call("Bash", {"command": re.search(r"`(delegation jobs apply \w+)`", hear())[1]})

    heard = claude({"main": supervisor})
    assert "Verdict: review in round 1 of 2. 1 passed." in heard
    assert re.search(r"- +assert message.*Cart is empty.*\+ +assert message.*Your cart", heard)
    assert "Your cart" in repository.read("cart.py")
    assert repository.item()["status"] == "pass"
    assert [handoff["verdict"] for handoff in home.json("handoffs")["handoffs"]] == ["accepted"]


def test_codex_continues_a_rejected_run_and_remembers_its_first_brief(home, cart, codex):
    requests = []
    bug = "    return sum(price for price, count in items)"

    def after_the_further_brief(request):
        requests.append(request)
        return changing("cart.py", "    return 0", "    return len(items)")

    first = [
        changing("cart.py", bug, bug.replace("price for", "price * count for")),
        changing("cart.py", "    return len(items)", "    return 0"),
        message("I have mended the total."),
    ]
    codex.load({"first": first, "further": [after_the_further_brief]})
    command = ("codex", "exec", "-s", "workspace-write", "-c", "model_reasoning_effort=low")
    brief = "[script:first] The total ignores the quantity."
    job = home.run("run", "--goal", "tests", "--", *command, brief, code=1).stdout.split()[0]
    shown = home.run("jobs", "continue", job, input="[script:further] Put size back.").stdout
    (request,) = requests
    assert request["reasoning"]["effort"] == "low"
    assert str(request["input"]).count("The total ignores the quantity.") == 1
    assert "I have mended the total." in str(request["input"])
    assert "Wrote 2 lines in 1 file." in shown
    assert "Applied to" in shown
    assert cart.item()["status"] == "pass"
    assert len({job["thread"] for job in home.json("jobs")["jobs"]}) == 1


@pytest.fixture
def sized(repository):
    repository.commit({"size": "1\n", "scorecard.toml": card(number(max=5))})
    repository.score()
    return repository


def test_claude_is_sent_back_three_times(home, sized, claude):
    home.run("install", "--score")
    heard = claude({"main": [Call("Bash", {"command": "echo 9 > size"})]})
    assert set(re.findall(r"\((\d) of 3\)", heard)) == {"1", "2", "3"}
    assert "9 is not at most 5" in heard


def test_codex_is_sent_back_and_mends_it(home, sized, codex, codex_terminal):
    def mend(request):
        assert "99 is not at most 5" in str(request["input"])
        return changing("size", "99", "2")

    home.run("install", "--agent", "codex", "--score", "--yes")
    codex.load({"boss": [changing("size", "1", "99"), message("Finished."), mend]})
    codex_terminal("[script:boss]", "-s", "workspace-write")
    assert sized.read("size") == "2\n"


RECIPES = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/scorecard.md").read_text("utf-8"), re.S)
MANAGERS = {
    "lefthook.yml": ["lefthook", "install"],
    ".pre-commit-config.yaml": ["pre-commit", "install", "--hook-type", "pre-push"],
}


@pytest.mark.parametrize(
    ("name", "recipe"), list(zip(MANAGERS, RECIPES, strict=True)), ids=list(MANAGERS)
)
def test_the_documented_recipe_stops_a_push_of_a_regression(home, sized, name, recipe):
    def push():
        return subprocess.run(["git", "push", "origin", "HEAD"], capture_output=True, text=True)

    git(home.path, "init", "--bare", "remote")
    git(sized.root, "checkout", "-B", "main")
    git(sized.root, "remote", "add", "origin", home.path / "remote")
    sized.commit({name: recipe})
    push()
    subprocess.run(MANAGERS[name], check=True)
    git(sized.root, "checkout", "-b", "feature")
    sized.commit({"size": "9\n"})
    stopped = push()
    assert stopped.returncode == 1
    assert "9 is not at most 5" in stopped.stdout + stopped.stderr
    sized.commit({"size": "2\n"})
    assert push().returncode == 0
