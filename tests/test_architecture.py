import ast
import graphlib
import json
import re
import subprocess
import sys

import platformdirs
import pytest

import delegation
from delegation import agents
from delegation.config import paths
from delegation.hook.claude import CLAUDE
from delegation.hook.dialect import EVENTS
from tests.support import ROOT

PACKAGE = ROOT / "delegation"
SOURCES = {path.relative_to(PACKAGE): path.read_text("utf-8") for path in PACKAGE.rglob("*.py")}
# The rows of the table in the docs, so that those are held to the code too.
LAYOUT = (ROOT / "docs/development.md").read_text("utf-8").split("## Layout")[1].split("\n## ")[0]
PARTS = [
    part for row in re.findall(r"^\| (`.*?) \|", LAYOUT, re.M) for part in re.findall(r"\w+", row)
]


def module_name(path):
    return ".".join(("delegation", *path.with_suffix("").parts)).removesuffix(".__init__")


def our_imports(path):
    """Also those inside functions, and those for types alone."""
    known = set(map(module_name, SOURCES))
    for node in ast.walk(ast.parse(SOURCES[path])):
        if isinstance(node, ast.Import):
            yield from known & {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module in known:
            for alias in node.names:
                yield name if (name := f"{node.module}.{alias.name}") in known else node.module


def part_of(module):
    return module.split(".")[1]


def test_each_part_imports_only_those_above_it_in_the_docs():
    inner = [path for path in SOURCES if module_name(path) != "delegation"]
    assert {part_of(module_name(path)) for path in inner} == set(PARTS)
    for path in inner:
        allowed = PARTS[: PARTS.index(part_of(module_name(path))) + 1]
        used = {part_of(name) for name in our_imports(path) if name != "delegation"}
        assert used <= set(allowed), path


def test_no_modules_import_each_other():
    graph = {module_name(path): set(our_imports(path)) for path in SOURCES}
    # It names the API for users' type checkers, and loads it on demand.
    del graph["delegation"]
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(SOURCES)


def files_with(pattern):
    return {path.as_posix() for path, source in SOURCES.items() if re.search(pattern, source)}


def test_sql_lives_in_the_history_and_the_queries():
    with_sql = files_with(r"SELECT |\.db\.|store\.(rows|records|value|define)\(")
    elsewhere = {
        name for name in with_sql if not name.startswith(("history/", "derived/", "queries/"))
    }
    assert elsewhere == {"agents/opencode/reader.py"}


def test_untyped_dictionaries_are_only_for_json_from_or_for_other_programs():
    readers = {f"agents/{name}/reader.py" for name in ("codex", "copilot", "opencode")}
    others = {"install/hook_file.py", "config/schema.py", "api.py"}
    assert files_with(r"\[str, Any\]") <= readers | others


def test_only_adapters_and_dialects_name_an_agent():
    naming = files_with(rf"""["']({"|".join(agents.NAMES)})["']""")
    allowed = {"hook/claude.py", "hook/codex.py", "demo/__init__.py", "demo/runs.py"}
    assert {name for name in naming if not name.startswith("agents/")} <= allowed


def test_only_the_hook_uses_pythons_private_scanner():
    assert files_with(r"\b_json\b") == {"hook/quickjson.py"}
    assert all(name.startswith("hook/") for name in files_with("quickjson"))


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
    home.hook("prompt", payload)
    assert beyond_python("-m", "delegation.hook", "prompt", input=payload) <= USUAL


def test_a_hook_that_parses_and_speaks_needs_only_the_standard_library(home):
    home.work(delegated=10, typed=300)
    home.report()
    payload = json.dumps(home.call("Bash", {"command": "echo '" + "\n" * 50 + "' > a.py"})).encode()
    for event in EVENTS.values():
        used = beyond_python("-m", "delegation.hook", event, input=payload)
        assert ("re" in used) == (event == "pre-tool")
        assert used <= set(sys.stdlib_module_names) - {
            "typing",
            "dataclasses",
            "subprocess",
            "pathlib",
        }


def test_the_hook_and_the_report_import_nothing_for_scoring(home, cart):
    home.work(delegated=10, typed=300)
    cart.delegate("touch a", "--worktree")
    used = imported_by("-m", "delegation", "report", "--all")
    used |= imported_by("-m", "delegation.hook", "pre-tool", input=json.dumps(home.call()).encode())
    assert {"delegation.queries.report", "delegation.gate.advice"} <= used
    assert not used & {"delegation.scorecard", "delegation.trees"}


def test_reports_and_help_import_only_what_they_need(home):
    home.configure("[gate]\ndays = 3")
    home.work(delegated=10, typed=300)
    assert "rich" not in beyond_python("-m", "delegation", "report", "--json")
    assert beyond_python("-m", "delegation", "report", "--json") <= USUAL
    home.run("savings")
    assert "pydantic" not in beyond_python("-m", "delegation", "report", "--all")
    assert not beyond_python("-m", "delegation", "--help") & {
        "rich",
        "_duckdb",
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
    assert paths.data() == folders.user_data_dir
    assert paths.cache() == folders.user_cache_dir


def test_the_plugin_matches_the_package():
    hooks = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]
    assert hooks.keys() == EVENTS.keys()
    assert hooks["PreToolUse"][0]["matcher"] == CLAUDE.matcher
    assert (
        json.loads((ROOT / ".claude-plugin/plugin.json").read_text())["version"]
        == delegation.__version__
    )
