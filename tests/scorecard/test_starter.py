"""`score init` writes a card that it has seen work in a clean tree."""

import json

from delegation.scorecard import card as cards
from tests.repository import CART
from tests.support import posix_only

pytestmark = posix_only


def written(repository):
    return cards.parse(repository.read("scorecard.toml").encode())


def test_it_copies_just_the_ignored_files_that_the_tests_need(repository, home, stand_in):
    ignored = {".env": "", "_version.py": "", "notes.tmp": "", "logs/a": "", "[x].tmp": ""}
    code = "import _version\nopen('.env')\n" + CART["cart.py"]
    repository.commit({**CART, "cart.py": code, ".gitignore": ".env\n_version.py\n*.tmp\nlogs\n"})
    repository.put(ignored)
    assert "1 test passed" in home.run("score", "init").stdout
    assert written(repository).copy == [".env", "_version.py"]
    assert "there already" in home.run("score", "init", code=2).stderr


def test_each_project_gets_an_item_and_one_that_does_not_run_is_left_out(repository, home):
    def package(script):
        return json.dumps({"scripts": {"test": script}})

    repository.commit(
        {
            "web/package.json": package("node --test"),
            "web/a.test.js": "require('node:test')('adds', () => {})\n",
            "package.json": package("no-such-tool"),
            "old/package.json": package("no-such-tool"),
            "examples/demo/package.json": package("true"),
        }
    )
    assert "old: in a clean tree, a program is missing" in home.run("score", "init").stdout
    assert [item.id for item in written(repository).items] == ["tests"]
    assert repository.item()["details"]["tests"] == 1


def test_a_makefile_serves_where_nothing_else_is_found(repository, home):
    assert "write it yourself" in home.run("score", "init", code=2).stderr
    repository.put({"Makefile": "check:\n\ttrue\n"})
    home.run("score", "init")
    assert written(repository).protect == ["/Makefile"]


def test_a_card_that_cannot_judge_yet_is_an_error(repository, home):
    repository.put({"Makefile": "check:\n\tno-such-tool\n"})
    assert "cannot judge work yet" in home.run("score", "init", code=1).stderr
