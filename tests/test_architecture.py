import json
import subprocess
import sys

import platformdirs
import pytest

import delegation
from delegation.config import paths
from delegation.install.claude_settings import EVENTS, TOOLS
from tests.support import ROOT


def imported_by(*arguments, **more):
    command = [sys.executable, "-X", "importtime", *arguments]
    done = subprocess.run(command, capture_output=True, check=True, **more)
    return {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}


def beyond_python(*arguments, **more):
    extra = imported_by(*arguments, **more) - imported_by("-c", "import runpy")
    return {name.split(".")[0] for name in extra} - {"delegation"}


USUAL = {"__future__", "_json", "gc", "zlib", "posixpath", "fcntl", "msvcrt"}


@pytest.mark.parametrize("rate", ["high", "low"])
@pytest.mark.parametrize(
    "call",
    [
        ("Bash", {"command": "git status | head"}),
        ("Edit", {"old_string": "a\nb", "new_string": "a\nc"}),
    ],
)
def test_the_hook_imports_only_what_is_allowed(home, rate, call):
    home.work(delegated=900 if rate == "high" else 10, typed=300)
    home.report()
    payload = json.dumps(home.call(*call)).encode()
    assert beyond_python("-m", "delegation.hook", "pre-tool", input=payload) <= USUAL
    assert beyond_python("-m", "delegation", "statusline") <= USUAL


def test_a_hook_that_parses_and_speaks_needs_only_the_standard_library(home):
    home.work(delegated=10, typed=300)
    home.report()
    payload = json.dumps(home.call("Bash", {"command": "echo '" + "\n" * 50 + "' > a.py"})).encode()
    for event in EVENTS.values():
        used = beyond_python("-m", "delegation.hook", event, input=payload)
        assert "json" in used
        assert used <= set(sys.stdlib_module_names) - {
            "typing",
            "dataclasses",
            "subprocess",
            "pathlib",
        }


def test_reports_and_help_import_only_what_they_need(home):
    home.configure("[gate]\ndays = 3")
    home.work(delegated=10, typed=300)
    assert "rich" not in beyond_python("-m", "delegation", "report", "--json")
    assert beyond_python("-m", "delegation", "report", "--json") <= USUAL
    assert "pydantic" not in beyond_python("-m", "delegation", "report", "--all")
    assert not beyond_python("-m", "delegation", "--help") & {
        "rich",
        "duckdb",
        "msgspec",
        "orjson",
        "psutil",
    }


@pytest.mark.skipif(sys.platform == "win32", reason="there the folders are kept apart by name")
@pytest.mark.parametrize("xdg", [False, True])
def test_our_folders_are_the_platforms(monkeypatch, tmp_path, xdg):
    monkeypatch.delenv("DELEGATION_HOME")
    for kind in ("CONFIG", "DATA", "CACHE") if xdg else ():
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / kind))
    folders = platformdirs.PlatformDirs("delegation")
    assert paths.config_file() == f"{folders.user_config_dir}/config.toml"
    assert (paths.data(), paths.cache()) == (folders.user_data_dir, folders.user_cache_dir)


def test_the_plugin_matches_the_package():
    hooks = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]
    assert (hooks.keys(), hooks["PreToolUse"][0]["matcher"]) == (EVENTS.keys(), TOOLS)
    assert (
        json.loads((ROOT / ".claude-plugin/plugin.json").read_text())["version"]
        == delegation.__version__
    )
