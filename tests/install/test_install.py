import json
import os
import plistlib
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from delegation import cli
from delegation.hook.command import for_event
from delegation.hook.dialect import EVENTS
from delegation.install import claude_settings, health, service
from tests.support import ROOT, posix_only

THEIRS = {
    "model": "opus",
    "env": {"NAME": "日本"},
    "hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}]
    },
}


def installed(path):
    return claude_settings.SettingsFile(str(path)).commands()


def shell(command, payload, **more):
    done = subprocess.run(
        command, shell=True, input=json.dumps(payload), capture_output=True, text=True, **more
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_install_keeps_the_rest_is_idempotent_and_is_undone(home):
    original = (
        (json.dumps(THEIRS, indent="\t", ensure_ascii=False) + "\n").replace("\n", "\r\n").encode()
    )
    home.settings.write_bytes(original)
    assert "+" in home.run("install", "--dry-run").stdout
    assert home.settings.read_bytes() == original
    assert home.data.exists() is False
    home.run("install", "--statusline")
    once = home.settings.read_bytes()
    assert "Already installed" in home.run("install").stdout
    assert home.settings.read_bytes() == once
    assert json.loads(once)["hooks"]["PreToolUse"][0] == THEIRS["hooks"]["PreToolUse"][0]
    assert [backup.read_bytes() for backup in home.settings.parent.glob("*.bak")] == [original]
    home.run("uninstall")
    assert home.settings.read_bytes() == original


@pytest.mark.parametrize(
    "content",
    ["{", "[]", '{"a": 1,}', '{"hooks": []}', '{"hooks": {"PreToolUse": {}}}', '{"a": 1, "a": 2}'],
)
def test_what_cannot_be_parsed_is_refused_and_left(home, content):
    home.settings.write_text(content)
    for command in ("install", "uninstall"):
        assert str(home.settings) in home.run(command, code=2).stderr
    assert home.settings.read_text() == content


@posix_only
def test_it_writes_through_a_link_and_keeps_the_mode(home):
    dotfile = home.path / "dotfiles.json"
    dotfile.write_bytes(b"\xef\xbb\xbf{}")
    dotfile.chmod(0o640)
    home.settings.symlink_to(dotfile)
    home.run("install")
    assert home.settings.is_symlink() is True
    assert len(installed(dotfile)) == 3
    assert dotfile.stat().st_mode & 0o777 == 0o640


def test_another_status_line_is_never_replaced_or_hidden(home):
    theirs = {"statusLine": {"type": "command", "command": "mine"}}
    home.settings.write_text(json.dumps(theirs))
    for where in ((), ("--project",)):
        assert "so it is kept" in home.run("install", "--statusline", *where).stdout
    assert "statusLine" not in (home.project / ".claude/settings.local.json").read_text()
    home.run("uninstall")
    assert json.loads(home.settings.read_text()) == theirs


def test_uninstall_finds_project_hooks_and_purge_takes_only_our_files(home, tmp_path):
    home.work(delegated=1, typed=1)
    home.run("install", "--project")
    home.run("watch", "start")
    home.json("report")
    theirs = ["answer-key.txt", "gateway.csv", "history.csv", "positions.csv", "watcher.py"]
    for name in theirs:
        (home.cache / name).write_text("not ours")
        (home.data / name).write_text("not ours")
    home.run("run", "true")
    local = home.project / ".claude/settings.local.json"
    home.run("uninstall", "--purge", "--dry-run", cwd=tmp_path)
    assert "--yes" in home.run("uninstall", "--purge", cwd=tmp_path, code=1).stderr
    assert len(installed(local)) == 3
    home.run("uninstall", "--purge", "--yes", cwd=tmp_path)
    assert json.loads(local.read_text()) == {}
    assert sorted(os.listdir(home.data)) == sorted(os.listdir(home.cache)) == theirs


@pytest.mark.parametrize(
    ("edited", "left"),
    [
        ("mine; OURS", "mine"),
        ("OURS; echo 'a b'", "echo 'a b'"),
        ("echo 'a' && OURS && echo b", "echo 'a' && echo b"),
        ('echo "$(OURS) $(mine)"', 'echo "$(true) $(mine)"'),
    ],
)
def test_what_the_user_added_to_our_commands_is_kept(home, edited, left):
    def settings(command):
        def entry(event):
            return {"type": "command", "command": command(event)}

        hooks = {"SessionStart": [{"hooks": [entry("session-start")]}]}
        hooks["UserPromptSubmit"] = [{"hooks": [entry("prompt")]}]
        hooks["PreToolUse"] = [{"matcher": "Bash", "hooks": [entry("pre-tool")]}]
        return {"statusLine": entry("statusline"), "hooks": hooks}

    old = "'/old venv/python' -EP -m delegation.hook {} 2>/dev/null || true".format
    home.settings.write_text(json.dumps(settings(lambda e: edited.replace("OURS", old(e)))))
    home.run("install")
    updated = settings(lambda event: edited.replace("OURS", for_event(event)))
    assert json.loads(home.settings.read_text()) == updated
    home.run("uninstall")
    assert json.loads(home.settings.read_text()) == settings(lambda _: left)


@posix_only
@pytest.mark.parametrize(
    "spoil", [lambda file: file.write_text("{"), lambda file: file.chmod(0o444)]
)
def test_a_file_that_cannot_be_edited_is_named_and_stops_no_other(home, spoil):
    home.run("install")
    home.run("install", "--project")
    spoil(local := home.project / ".claude/settings.local.json")
    before = local.read_bytes()
    for _ in range(2):
        assert str(local) in home.run("uninstall", code=2).stderr
    assert installed(home.settings) == {}
    assert local.read_bytes() == before


def test_a_hard_link_stays_one(home):
    home.settings.write_text("{}\n")
    (other := home.path / "dotfiles.json").hardlink_to(home.settings)
    home.run("install")
    assert len(installed(other)) == 3
    home.run("uninstall")
    assert other.read_text() == "{}\n"
    assert other.samefile(home.settings) is True


@posix_only
def test_the_command_works_from_an_odd_path_and_is_harmless_once_that_is_gone(home, monkeypatch):
    link = home.path / "it's my $venv"
    link.symlink_to(sys.prefix)
    monkeypatch.setattr(sys, "executable", str(link / "bin" / os.path.basename(sys.executable)))
    home.work(delegated=10, typed=300)
    home.report()
    (home.project / "json.py").write_text("raise SystemExit(2)")
    command = for_event("pre-tool")
    assert "60 lines" in shell(
        command, home.call(), env={**os.environ, "PATH": "", "PYTHONPATH": "."}
    )
    link.unlink()
    assert shell(command, home.call(session_id="another")) == ""


@posix_only
def test_the_commands_that_the_first_release_installed_still_work(home):
    home.work(delegated=10, typed=300)
    home.report()
    for event, expected in (
        ("session-start", "3.2%"),
        ("pre-tool", "60 lines"),
        ("statusline", "low"),
    ):
        released = f"'{sys.executable}' -EP -m delegation.hook {event} 2>/dev/null || true"
        assert expected in shell(released, home.call())
    service_command = [sys.executable, "-EP", "-m", "delegation.watcher"]
    with subprocess.Popen(service_command, stdout=subprocess.PIPE, text=True) as watcher:
        assert "watching" in watcher.stdout.readline()
        watcher.terminate()


@posix_only
def test_the_plugin_says_how_to_install_and_gives_way_to_the_settings(home, monkeypatch):
    hooks = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]
    start, _, pre_tool = (hooks[event][0]["hooks"][0]["command"] for event in EVENTS)
    monkeypatch.setenv("CLAUDE_PLUGIN_ROOT", str(ROOT))
    monkeypatch.setenv("PATH", os.defpath)
    assert "uv tool install" in json.loads(shell(start, {}))["systemMessage"]
    assert shell(pre_tool, home.call()) == ""
    home.work(delegated=10, typed=300)
    home.report()
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.defpath}")
    assert "delegation rate" in shell(start, {})
    home.run("install")
    assert shell(start, {}) == shell(pre_tool, home.call()) == ""
    monkeypatch.setenv("PATH", os.defpath)
    assert shell(start, {}) == ""


@posix_only
def test_a_service_records_the_log_folders(home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", '/my "100%" codex')
    agent = plistlib.loads(service.render("darwin"))
    assert agent["EnvironmentVariables"]["CODEX_HOME"] == '/my "100%" codex'
    assert agent["ProgramArguments"][-1] == "delegation.watcher"
    analyze = shutil.which("systemd-analyze")
    # With no service manager on PATH, nothing outside this home can be touched.
    monkeypatch.setenv("PATH", "")
    assert "could not be started" in home.run("watch", "install").stdout
    if sys.platform == "linux":
        unit = home.path / ".config/systemd/user/delegation-watcher.service"
        assert 'Environment="CODEX_HOME=/my \\"100%%\\" codex"' in unit.read_text()
        if analyze:
            subprocess.run([analyze, "verify", unit], check=True)
    home.run("watch", "uninstall")
    assert not os.path.exists(service.service_file())


@posix_only
def test_install_says_what_it_found_and_adds_no_entry_unasked(home, stand_in):
    home.work(delegated=10, typed=300)
    home.change_settings(sandbox={"enabled": True})
    shown = home.run("install").stdout
    for found in ("on PATH: codex", "sandbox is on", "claude on claude-opus", "codex on gpt-5.5"):
        assert found in shown
    assert shown.count("Not added") == 2
    assert "delegate *" not in home.settings.read_text()
    home.run("install", "--yes")
    settings = json.loads(home.settings.read_text())
    assert settings["permissions"] == {"allow": ["Bash(delegation delegate *)"]}
    assert settings["sandbox"]["excludedCommands"] == ["delegation delegate *"]
    assert "Not added" not in home.run("install").stdout
    assert "unexpected extra argument" in home.run("delegate", "--", "sh", code=2).stderr
    home.run("uninstall")
    assert json.loads(home.settings.read_text()) == {"sandbox": {"enabled": True}}


def test_on_windows_without_git_bash_install_says_so(home, monkeypatch, capsys):
    monkeypatch.setattr(health, "sys", SimpleNamespace(platform="win32"))
    assert cli.main(["install"]) == 2
    assert home.settings.exists() is False
    assert "Git Bash" in capsys.readouterr().err
