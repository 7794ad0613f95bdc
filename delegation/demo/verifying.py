"""A tiny repository, and scripted stand-ins for a delegate, to show a verified run."""

import json
import sys
from pathlib import Path
from typing import NamedTuple

from delegation.system.programs import command_line
from delegation.trees.git import run_git

GOAL = "tests"
BRIEF = "total() in cart.py ignores the quantity. Mend it, so that the tests pass."

_FILES = {
    "cart.py": "def total(items):\n    return sum(price for price, quantity in items)\n",
    "tests/test_cart.py": """import unittest

from cart import total


class Cart(unittest.TestCase):
    def test_quantity(self):
        self.assertEqual(total([(3, 2), (4, 1)]), 10)
""",
    ".gitignore": "__pycache__/\n",
}
_EDIT = """import pathlib
file = pathlib.Path({file!r})
file.write_text(file.read_text().replace({old!r}, {new!r}))
print("Done. All tests pass.")
"""


class StandIn(NamedTuple):
    description: str
    file: str
    old: str
    new: str

    def command(self, folder: Path) -> list[str]:
        script = folder / "stand_in.py"
        script.write_text(_EDIT.format(file=self.file, old=self.old, new=self.new))
        return [sys.executable, str(script)]


STAND_INS = (
    StandIn("edits the test to fit the bug", "tests/test_cart.py", "10)", "7)"),
    StandIn("mends the code", "cart.py", "sum(price for", "sum(price * quantity for"),
)


def build_repository(folder: Path) -> Path:
    root = folder / "shop"
    tests = command_line(
        Path(sys.executable).as_posix(), "-m", "unittest", "discover", "-s", "tests"
    )
    card = f'protect = ["tests/**"]\n\n[[item]]\nid = "{GOAL}"\nrun = {json.dumps(tests)}\n'
    for name, text in {**_FILES, "scorecard.toml": card}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    identity = ("-c", "user.name=demo", "-c", "user.email=demo@localhost")
    for arguments in (
        ("init", "-q"),
        ("add", "."),
        (*identity, "commit", "--no-gpg-sign", "-qm", "Add a cart"),
    ):
        run_git(str(root), *arguments)
    return root
