"""A clean tree has all that it needs, and tests its own code."""

import json
import os
import subprocess
import sys
import sysconfig

import pytest

from tests.repository import Repository, card, number
from tests.support import git, posix_only

pytestmark = posix_only


def values(repository, *options):
    item = repository.item("--against", "HEAD", *options)
    return item["before"]["value"], item["value"]


PYPROJECT = """
[build-system]
requires = ["{0}"]
build-backend = "{1}"
[project]
name = "shop"
version = "1"
"""


@pytest.mark.parametrize(
    ("backend", "folder", "place"),
    [
        (("hatchling", "hatchling.build"), "src/shop", ".venv"),
        (("setuptools", "setuptools.build_meta"), "shop", "../elsewhere"),
    ],
)
def test_an_editable_install(repository, home, backend, folder, place):
    code = f"{folder}/__init__.py"
    repository.commit(
        {
            "pyproject.toml": PYPROJECT.format(*backend),
            code: "RATE = 1\n",
            "tests/test_rate.py": "import shop\ndef test_rate():\n    assert shop.RATE == 3\n",
            ".gitignore": ".venv\n*.egg-info\n__pycache__\n",
        }
    )
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", place], check=True)
    python = f"{place}/bin/python" if place == ".venv" else os.path.abspath(f"{place}/bin/python")
    # It borrows pip, pytest and the backends from our own environment, so nothing is fetched.
    (packages,) = (repository.root / place).glob("lib/*/site-packages")
    (packages / "ours.pth").write_text(sysconfig.get_path("purelib"))
    install = [
        python,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-build-isolation",
        "--no-index",
        "-e",
        ".",
    ]
    subprocess.run(install, check=True, capture_output=True)
    rate = number(
        run=f"cd tests; $OLDPWD/{python} -c 'import shop; print(shop.RATE)'".replace(
            "$OLDPWD//", "/"
        ),
        max=9,
    )
    tests = {"id": "tests", "run": f"{python} -P -m pytest -q -p no:cacheprovider"}
    repository.put({code: "RATE = 2\n", "scorecard.toml": card(rate, tests, protect=["tests"])})
    assert values(repository, "--only", "size") == (1, 2)
    repository.delegate(f"grep -q 2 {code}; echo 'RATE = 3' > {code}", "--goal", "tests")
    repository.delegate(f"rm {code}; touch other", "--verify", code=1)


def test_an_npm_workspace(repository, home):
    def manifest(name, **more):
        return json.dumps({"name": name, "version": "1.0.0", **more})

    plugin = Repository(home, home.path / "plugin")
    plugin.put(
        {
            "package.json": manifest("plugin", peerDependencies={"@shop/lib": "*"}),
            "index.js": "module.exports = require('@shop/lib') * 10",
        }
    )
    npm = ["npm", "--offline", "--no-audit", "--no-fund"]
    subprocess.run([*npm, "pack"], cwd=plugin.root, check=True, capture_output=True)
    needs = {"@shop/lib": "*", "plugin": f"file:{plugin.root}/plugin-1.0.0.tgz"}
    code = "packages/lib/index.js"
    repository.put(
        {
            "package.json": manifest("shop", workspaces=["packages/*"]),
            "packages/lib/package.json": manifest("@shop/lib"),
            code: "module.exports = 1",
            "packages/app/package.json": manifest(
                "app", dependencies=needs, scripts={"test": "node ."}
            ),
            "packages/app/index.js": "console.log(require('@shop/lib') + require('plugin'))",
            ".gitignore": "node_modules/\n",
            "scorecard.toml": card(number(run="npm test -s -w app", min=30)),
        }
    )
    subprocess.run([*npm, "install"], check=True, capture_output=True)
    repository.commit()
    repository.put({code: "module.exports = 2"})
    assert values(repository) == (11, 22)
    repository.delegate(f"grep -q 2 {code}; echo 'module.exports = 3' > {code}", "--goal", "size")
    assert repository.git("status", "-s") == f" M {code}\n"


def test_a_submodule(repository, home):
    inner = Repository(home, home.path / "inner")
    inner.commit({"size": "1\n"})
    git(repository.root, "-c", "protocol.file.allow=always", "submodule", "add", inner.root, "lib")
    repository.commit({"scorecard.toml": card(number(run="cat lib/size", max=9))})
    repository.put({"lib/size": "2\n"})
    inside = repository.inside_git()
    assert values(repository) == (1, 2)
    repository.delegate("echo 3 >> lib/size", "--verify")
    assert (repository.read("lib/size"), repository.inside_git()) == ("2\n3\n", inside)


def test_large_file_storage(repository):
    git(repository.root, "lfs", "install", "--local")
    git(repository.root, "lfs", "track", "*.bin")
    repository.commit(
        {"size.bin": "1\n", "scorecard.toml": card(number(run="cat size.bin", max=9))}
    )
    repository.put({"size.bin": "2\n"})
    assert values(repository) == (1, 2)
    repository.delegate("echo 3 >> size.bin", "--verify")
    assert repository.read("size.bin") == "2\n3\n"


def test_copied_files_and_setup(repository, home):
    text = card(number(run="cat built", max=99), copy=[".env"], setup="cat .env size > built")
    repository.commit({".gitignore": ".env\n", "size": "1", "scorecard.toml": text})
    assert ".env is not there" in home.run("score", "--against", "HEAD", code=2).stderr
    repository.put({".env": "4", "size": "2"})
    assert values(repository) == (41, 42)
    repository.delegate("printf 3 > size; echo 0 > .env", "--verify")
    assert (repository.git("status", "-s"), repository.read(".env")) == (" M size\n", "4")


def test_a_linked_worktree_and_gits_own_variables(repository, home, monkeypatch):
    run = "git log --oneline | wc -l; git stash -q; git branch -q stray; cat size"
    repository.commit({"size": "1", "scorecard.toml": card(number(run=run, max=9))})
    git(repository.root, "worktree", "add", linked := home.path / "linked")
    (linked / "size").write_text("2")
    monkeypatch.chdir(linked)
    # As in a pre-push hook.
    monkeypatch.setenv("GIT_DIR", str(repository.root / ".git/worktrees/linked"))
    inside = repository.inside_git()
    assert (values(repository), repository.inside_git()) == ((1, 2), inside)
