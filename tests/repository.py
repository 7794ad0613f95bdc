"""A user's repository with a scorecard, and scripted stand-ins for a delegate."""

import json
import os
import subprocess
import sys

from tests.support import git

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider --junitxml=$SCORE_OUT/junit.xml"
CART = {
    "cart.py": "def total(items):\n    return sum(price for price, count in items)\n\n\n"
    "def size(items):\n    return len(items)\n",
    "tests/test_cart.py": "from cart import size, total\n\n\n"
    "def test_total():\n    assert total([(3, 2)]) == 6\n\n\n"
    "def test_size():\n    assert size([(3, 2)]) == 1\n",
    ".gitignore": "__pycache__/\n",
}
MEND = "sed -i.bak 's/sum(price for/sum(price * count for/' cart.py && rm cart.py.bak"
BREAK = "sed -i.bak 's/len(items)/0/' cart.py && rm cart.py.bak"


def card(*items, **top):
    def lines(fields):
        return "".join(f"{key} = {value_of(value)}\n" for key, value in fields.items())

    def value_of(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key} = {value_of(v)}" for key, v in value.items()) + "}"
        return json.dumps(value)

    return lines(top) + "".join(f"\n[[item]]\n{lines(item)}" for item in items)


def number(name="size", run="cat size", **limits):
    return {"id": name, "kind": "number", "run": run, **limits}


TESTS = {"id": "tests", "run": PYTEST, "junit": "$SCORE_OUT/junit.xml"}
CART_CARD = card(TESTS, protect=["tests/**", "**/conftest.py"])


class Repository:
    def __init__(self, home, root=None):
        self.home, self.root = home, root or home.project
        self.root.mkdir(exist_ok=True)
        git(self.root, "init", "-b", "main")

    def put(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content.encode() if type(content) is str else content)

    def commit(self, files=None):
        self.put(files or {})
        git(self.root, "add", "--all")
        git(self.root, "commit", "--allow-empty", "-m", "Work")

    def read(self, name):
        return (self.root / name).read_text()

    def git(self, *arguments):
        return subprocess.check_output(["git", *arguments], cwd=self.root, text=True)

    def files(self):
        paths = (path for path in self.root.rglob("*") if path.is_file())
        named = {path.relative_to(self.root).as_posix(): path for path in paths}
        return {name: path.read_bytes() for name, path in named.items() if name[:5] != ".git/"}

    def inside_git(self):
        """The index, branches, stash, objects and all else."""
        return {p: p.is_file() and p.read_bytes() for p in (self.root / ".git").rglob("*")}

    def score(self, *options, code=0):
        return self.home.json("score", *options, code=code)

    def item(self, *options, code=0):
        (only,) = self.score(*options, code=code)["items"]
        return only

    def delegate(self, script, *options, code=0, **more):
        """Returns what `run` printed."""
        return self.home.run("run", *options, "--", "sh", "-ec", script, code=code, **more).stdout

    def leftovers(self):
        """What is in the folder of trees that are in use."""
        trees = self.home.data / "trees"
        return os.listdir(trees) if trees.exists() else []
