"""With the real package managers, nothing that happens in a tree reaches the user's packages."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.e2e import mock_registry
from tests.repository import card
from tests.support import every_byte

pytestmark = pytest.mark.e2e

# Each prints the versions of the three packages, and what the project's own code says.
SHOW = {
    "show.py": """from importlib import import_module
def version(name):
    try:
        return import_module(name).version
    except ModuleNotFoundError:
        return "none"
print(*map(version, ["one", "two", "three", "shop"]))
""",
    "show.js": """function version(name) {
  try { return require(name).version } catch { return "none" }
}
console.log(...["one", "two", "three", "shop"].map(version))
""",
}
AT_FIRST = "1.0.0 1.0.0 none old"
EDIT_PYTHON = """{} -c 'import one; open(one.__file__, "a").write("version += \\"+edited\\"")'"""
EDIT_NODE = "echo 'exports.version += \"+edited\"' >> node_modules/one/index.js"
UV_PROJECT = """[project]
name = "shop"
version = "1"
requires-python = ">=3.9"
dependencies = ["one==1.0.0", "two==1.0.0"]
[build-system]
requires = ["uv_build"]
build-backend = "uv_build"
"""
POETRY_PROJECT = """[tool.poetry]
name = "shop"
version = "1"
[tool.poetry.dependencies]
python = ">=3.9"
one = "1.0.0"
two = "1.0.0"
[[tool.poetry.source]]
name = "mock"
url = "URL/simple/"
"""
PYTHON_CODE = {"src/shop/__init__.py": "version = 'old'\n"}
PIP_FILES = {"requirements.txt": "one==1.0.0\ntwo==1.0.0\n", "shop.py": "version = 'old'\n"}
PIP_CHANGES = (
    "pip install -q one==2.0.0 three==1.0.0; pip uninstall -qy two"
    "; printf 'one==2.0.0\\nthree==1.0.0\\n' > requirements.txt"
)


def node_files(workspace):
    needs = {"one": "1.0.0", "two": "1.0.0", "shop": workspace}
    return {
        "package.json": json.dumps({"name": "app", "workspaces": ["shop"], "dependencies": needs}),
        "shop/package.json": json.dumps({"name": "shop", "version": "1.0.0"}),
        "shop/index.js": "exports.version = 'old'\n",
    }


class Tool(NamedTuple):
    files: dict
    set_up: str
    # It installs one package, upgrades another and removes a third.
    changes: str
    python: str = ""

    @property
    def show(self):
        return f"{self.python} show.py" if self.python else "node show.js"

    @property
    def edit(self):
        return EDIT_PYTHON.format(self.python) if self.python else EDIT_NODE


TOOLS = {
    "pip": Tool(
        PIP_FILES,
        "python3 -m venv .venv; .venv/bin/pip install -r requirements.txt",
        f". .venv/bin/activate; {PIP_CHANGES}",
        ".venv/bin/python",
    ),
    "pip, activated elsewhere": Tool(
        PIP_FILES,
        "python3 -m venv ~/env; ~/env/bin/pip install -r requirements.txt",
        PIP_CHANGES,
        "python",
    ),
    "pip, with no environment": Tool(
        PIP_FILES,
        "pip install --user --break-system-packages -r requirements.txt",
        PIP_CHANGES,
        "python3",
    ),
    "uv": Tool(
        {"pyproject.toml": UV_PROJECT, **PYTHON_CODE},
        "uv sync",
        "uv add -q one==2.0.0 three==1.0.0; uv remove -q two",
        "uv run -q python",
    ),
    "poetry": Tool(
        {"pyproject.toml": POETRY_PROJECT, **PYTHON_CODE},
        "poetry install",
        "poetry install -q; poetry add -q one@2.0.0 three@1.0.0; poetry remove -q two",
        "poetry run python",
    ),
    "npm": Tool(node_files("*"), "npm install", "npm install -sE one@2 three@1; npm remove -s two"),
    "pnpm": Tool(
        {**node_files("workspace:*"), "pnpm-workspace.yaml": "packages: [shop]\n"},
        "pnpm install",
        "pnpm add -wE one@2.0.0 three@1.0.0; pnpm remove -w two",
    ),
}


def shell(command):
    return subprocess.check_output(["sh", "-ec", command], text=True).strip()


@pytest.fixture(params=TOOLS)
def tool(request, repository, home, monkeypatch):
    chosen = TOOLS[request.param]
    # The Python on PATH is a shared one, as it is for someone who has activated nothing.
    shared = os.path.dirname(os.path.realpath(sys.executable))
    folders = [f for f in os.environ["PATH"].split(":") if not Path(f, "../pyvenv.cfg").exists()]
    monkeypatch.setenv("PATH", ":".join([folders[0], shared, *folders]))
    with mock_registry.serving() as url:
        for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX"):
            monkeypatch.setenv(name, f"{url}/simple/")
        monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
        monkeypatch.setenv("POETRY_KEYRING_ENABLED", "false")
        (home.path / ".npmrc").write_text(f"registry={url}/\naudit=false\nupdate-notifier=false\n")
        repository.put({name: text.replace("URL", url) for name, text in chosen.files.items()})
        repository.put({".gitignore": ".venv\nnode_modules\n__pycache__\n", **SHOW})
        shell(chosen.set_up)
        if "activated" in request.param:
            monkeypatch.setenv("VIRTUAL_ENV", str(home.path / "env"))
            monkeypatch.setenv("PATH", f"{home.path}/env/bin:{os.environ['PATH']}")
        assert shell(chosen.show) == AT_FIRST
        yield chosen


def users_files(repository, home):
    environments = ("env", ".local/lib", ".cache/pypoetry/virtualenvs")
    found = every_byte(repository.root)
    for name in environments:
        found |= every_byte(home.path / name)
    return {path: found[path] for path in found if "__pycache__" not in path.parts}


def test_a_delegate_and_an_item_change_only_their_own_packages(tool, repository, home):
    seen = home.path / "seen"
    look = f"{tool.show} >> {seen}"
    meddle = f"{look}; {tool.changes}; {tool.edit}; {look}"
    repository.commit({"scorecard.toml": card({"id": "meddles", "run": f"set -e; {meddle}"})})
    before = users_files(repository, home)

    repository.delegate(meddle, "--worktree", "--no-apply")
    repository.score("--against", "HEAD")
    repository.delegate(look, "--worktree")

    changed = "2.0.0+edited none 1.0.0 old"
    if tool.set_up.startswith("pip install --user"):
        # pip declines to remove a package of the shared Python.
        changed = changed.replace("none", "1.0.0")
    assert seen.read_text().splitlines() == [AT_FIRST, changed] * 3 + [AT_FIRST]
    assert users_files(repository, home) == before
    assert shell(tool.show) == AT_FIRST


def test_work_is_measured_with_what_its_manifests_say(tool, repository, home):
    seen = home.path / "seen"
    repository.commit({"scorecard.toml": card({"id": "a", "run": f"{tool.show} >> {seen}"})})
    before = users_files(repository, home)
    code = next(name for name, text in tool.files.items() if "'old'" in text)

    work = f"{tool.changes}; {tool.edit}; sed -i s/old/new/ {code}"
    shown = repository.delegate(work, "--verify", "--no-apply")
    assert "Verdict: accepted" in shown
    assert seen.read_text().splitlines() == [AT_FIRST, "2.0.0 none 1.0.0 new"]
    assert users_files(repository, home) == before

    repository.delegate("touch other", "--verify")
    assert seen.read_text().splitlines()[-1] == AT_FIRST
    assert "install them again" in home.run("jobs", "apply", shown.split()[0]).stdout


@pytest.mark.parametrize("tool", ["npm"], indirect=True)
def test_a_release_installs_nothing(tool, repository):
    repository.commit({"scorecard.toml": card({"id": "a", "run": "true"})})
    shown = repository.delegate("npm version 2.0.0 --no-git-tag-version", "--verify")
    assert "package-lock.json" in shown
    assert "install them again" not in shown


@pytest.mark.parametrize("tool", ["pip"], indirect=True)
def test_a_package_that_another_manifest_names_is_not_removed(tool, repository, home):
    item = {"id": "a", "run": f"{tool.show} | grep '{AT_FIRST}'"}
    project = '[project]\nname = "shop"\ndependencies = ["one", "two"]\n'
    repository.commit({"scorecard.toml": card(item), "pyproject.toml": project})
    repository.delegate("rm requirements.txt", "--verify")
    repository.delegate("""sed -i 's/, "two"//' pyproject.toml""", "--verify", code=1)


@pytest.mark.parametrize("tool", ["pip", "uv", "poetry"], indirect=True)
def test_a_first_card_finds_the_environment(tool, repository, home):
    test = "import unittest, one\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"
    repository.commit({"tests/test_a.py": test})
    assert "1 test passed" in home.run("score", "init").stdout
