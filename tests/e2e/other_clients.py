"""Have the real OpenCode, Gemini CLI and Copilot CLI do the same scripted work.

Each runs headless, or with `by_person` from a prompt typed into its terminal interface.
"""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.e2e.mock_anthropic import Call, MockAnthropic
from tests.e2e.mock_gemini import MockGemini
from tests.e2e.terminal import Terminal

# The lines of that work. A failed edit is among the calls, and is 0.
CHANNELS = {"write": 4, "edit": 3, "shell-file": 2, "inline": 1}

_PROMPT = "[[script:main]]"
_TEXT = "a = 1\nb = 2\n\nc = 3\n"
_OLD, _NEW = "a = 1\nb = 2", "a = 1\nb = 20\nbb = 21"
_SHELL = "cat > util.py <<'EOF'\nx = 1\ny = 2\nEOF\npython3 -c 'print(1)'; exit 3"


def _run(argv, project, environment):
    """`delegation delegate` chooses its own options, and takes the prompt as its brief."""
    if "delegate" in argv:
        argv = argv[: argv.index("delegate") + 1]
    return subprocess.run(
        argv,
        cwd=project,
        env=environment,
        input=_PROMPT if "delegate" in argv else "",
        capture_output=True,
        text=True,
        timeout=240,
    )


def _type(argv, project, environment, ready, done, questions=()):
    """Accept each question, and send the prompt once `ready` shows. Leave once `done` does."""
    with Terminal(argv, project, environment) as terminal:
        for question in questions:
            terminal.answer(question, "\r")
        terminal.wait_for(ready)
        terminal.enter(_PROMPT)
        terminal.wait_for(done)
        terminal.quit("/exit")


@contextmanager
def _opencode_mock(project, environment, file_key, shell_tool):
    file = {file_key: f"{project}/cart.py"}
    calls = [
        Call("write", {**file, "content": _TEXT}),
        Call("read", file),
        Call("edit", {**file, "oldString": _OLD, "newString": _NEW}),
        Call("edit", {**file, "oldString": "zzz\nqqq", "newString": "1\n2\n3"}),
        Call(shell_tool, {"command": _SHELL, "description": "Write util"}),
    ]
    with MockAnthropic({"main": [[call] for call in calls]}) as mock:
        config = {
            "provider": {
                "anthropic": {"options": {"baseURL": f"{mock.url}/v1", "apiKey": "dummy"}}
            },
            "model": "anthropic/claude-haiku-4-5",
            "autoupdate": False,
        }
        offline = {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1"}
        yield {**environment, **offline, "OPENCODE_CONFIG_CONTENT": json.dumps(config)}


def opencode(prefix, project, environment):
    with _opencode_mock(project, environment, "filePath", "bash") as variables:
        return _run([*prefix, "run", _PROMPT], project, variables)


def opencode2(prefix, project, environment, by_person=False):
    # Without --standalone the work goes to a shared service, which outlives the client.
    with _opencode_mock(project, environment, "path", "shell") as variables:
        if by_person:
            # The closing text is also the session's title, which shows early. The speed does not.
            return _type([*prefix, "--standalone"], project, variables, "Haiku", "tok/s")
        return _run([*prefix, "run", "--standalone", _PROMPT], project, variables)


def copilot(prefix, project, environment, by_person=False):
    path = f"{project}/cart.py"
    calls = [
        Call("create", {"path": path, "file_text": _TEXT}),
        Call("edit", {"path": path, "old_str": _OLD, "new_str": _NEW}),
        Call("edit", {"path": path, "old_str": "zzz\nqqq", "new_str": "1\n2\n3"}),
        Call("bash", {"command": _SHELL, "description": "Write util"}),
    ]
    with MockAnthropic({"main": [[call] for call in calls]}) as mock:
        variables = {
            **environment,
            "COPILOT_PROVIDER_BASE_URL": mock.url,
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "claude-haiku-4.5",
            "COPILOT_OFFLINE": "true",
        }
        argv = [*prefix, "--allow-all-tools"]
        if by_person:
            trust = "Do you trust the files"
            return _type(argv, project, variables, "? help", "work is finished.", [trust])
        return _run([*argv, "-p", _PROMPT], project, variables)


def gemini(prefix, project, environment, by_person=False):
    edit = {"file_path": f"{project}/cart.py", "instruction": "Change b"}
    calls = [
        ("write_file", {"file_path": f"{project}/cart.py", "content": _TEXT}),
        ("replace", {**edit, "old_string": _OLD, "new_string": _NEW}),
        ("replace", {**edit, "file_path": "missing.py", "old_string": "z", "new_string": "1\n2"}),
        ("run_shell_command", {"command": _SHELL}),
    ]
    settings = Path(environment["HOME"], ".gemini", "settings.json")
    settings.parent.mkdir(parents=True, exist_ok=True)
    chosen = {
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
        "privacy": {"usageStatisticsEnabled": False},
    }
    settings.write_text(json.dumps(chosen))
    with MockGemini(calls) as mock:
        variables = {**environment, "GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": mock.url}
        argv = [*prefix, "-m", "gemini-2.5-flash", "--yolo"]
        if by_person:
            return _type(argv, project, variables, "Tips for getting started", "Done.")
        return _run([*argv, "-p", _PROMPT], project, variables)
