"""Files written through the real filesystem MCP server."""

import json
import subprocess

import pytest

from tests.e2e.mock_anthropic import Call
from tests.e2e.mock_responses import custom_tool_call, function_call
from tests.support import sides, text, write

pytestmark = pytest.mark.e2e

SERVER = "mcp-server-filesystem"


def calls(home):
    """14 lines: 12 written and 2 for the edit. The dry run and the refused write are 0."""
    path = str(home.project / "cart.py")
    edit = {"oldText": "line_3 = 3", "newText": "line_3 = 30"}
    preview = {"oldText": "line_4 = 4", "newText": "line_4 = 40"}
    return [
        ("write_file", {"path": path, "content": text(12)}),
        ("edit_file", {"path": path, "edits": [edit]}),
        ("edit_file", {"path": path, "edits": [preview], "dryRun": True}),
        ("write_file", {"path": str(home.project.parent / "outside.py"), "content": text(5)}),
    ]


def check_files(home):
    assert (home.project / "cart.py").read_text() == text(12).replace("3 = 3", "3 = 30")
    assert not (home.project.parent / "outside.py").exists()


def test_claude_writes_through_the_server(home, claude):
    servers = {"mcpServers": {"files": {"command": SERVER, "args": [str(home.project)]}}}
    script = [Call(f"mcp__files__{tool}", fields) for tool, fields in calls(home)]
    options = ["--mcp-config", json.dumps(servers), "--allowedTools", "mcp__files"]
    assert "Access denied" in claude({"main": script}, *options)
    check_files(home)
    assert sides(home.report()) == (0, 14)


def direct(call_id, tool, fields):
    return function_call(call_id, tool, fields, namespace="mcp__files")


def in_a_cell(call_id, tool, fields):
    code = f"text(await tools.mcp__files__{tool}({json.dumps(fields)}));"
    return custom_tool_call(call_id, "exec", code)


@pytest.mark.parametrize(("model", "form"), [("gpt-5.5", direct), ("gpt-6-luna", in_a_cell)])
def test_codex_writes_through_the_server(home, codex, model, form):
    write(home.claude(), 1)
    with (home.path / ".codex/config.toml").open("a") as config:
        config.write(f"""
[mcp_servers.files]
command = "{SERVER}"
args = ["{home.project}"]
required = true
default_tools_approval_mode = "approve"
""")
    codex.load({"work": [form(f"call_{n}", *call) for n, call in enumerate(calls(home))]})
    command = ["codex", "exec", "-m", model, "-s", "workspace-write", "[script:work]"]
    subprocess.run(command, stdin=subprocess.DEVNULL, check=True, timeout=180)
    check_files(home)
    assert sides(home.report()) == (14, 1)


def test_the_gate_denies_a_large_write_through_the_server(home, claude):
    home.work(delegated=30, typed=270)
    home.run("install")
    home.run("gate", "arm", "--yes", "--force")
    servers = {"mcpServers": {"files": {"command": SERVER, "args": [str(home.project)]}}}
    call = Call("mcp__files__write_file", {"path": str(home.project / "a.py"), "content": text(60)})
    options = ["--mcp-config", json.dumps(servers), "--allowedTools", "mcp__files"]
    assert "Denied" in claude({"main": [call]}, *options)
    assert (home.project / "a.py").exists() is False
    assert sides(home.report()) == (30, 270)
