"""The watcher as a systemd user unit or a launchd agent."""

import os
import plistlib
import shutil
import subprocess
import sys

from delegation.errors import DelegationError
from delegation.system import detached, files
from delegation.watcher import control

_LABEL = "dev.delegation.watcher"
_UNIT = "delegation-watcher.service"


def service_file(platform: str = sys.platform) -> str:
    if platform == "darwin":
        return os.path.expanduser(f"~/Library/LaunchAgents/{_LABEL}.plist")
    base = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return os.path.join(base, "systemd", "user", _UNIT)


def render(platform: str = sys.platform) -> bytes:
    """Return the service's file, with the variables that move folders, which a service lacks."""
    variables = control.environment() | ({"TZ": os.environ["TZ"]} if "TZ" in os.environ else {})
    command = detached.python_command("delegation.watcher")
    if platform == "darwin":
        return plistlib.dumps(
            {
                "Label": _LABEL,
                "ProgramArguments": command,
                "EnvironmentVariables": variables,
                "RunAtLoad": True,
                "KeepAlive": {"SuccessfulExit": False},
            }
        )
    lines = [
        "[Unit]",
        "Description=Keeps the delegation rate current",
        "",
        "[Service]",
        "ExecStart=" + " ".join(_quote(word).replace("$", "$$") for word in command),
        *(f"Environment={_quote(f'{name}={value}')}" for name, value in variables.items()),
        "Restart=on-failure",
        "RestartSec=10",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    return os.fsencode("\n".join(lines) + "\n")


def _quote(word: str) -> str:
    for special, escaped in (("\\", "\\\\"), ('"', '\\"'), ("%", "%%"), ("\n", "\\n")):
        word = word.replace(special, escaped)
    return f'"{word}"'


def _manage(action: str) -> str:
    """Enable or disable the service. Returns the command to run by hand if that failed."""
    if sys.platform == "darwin":
        verb = "bootstrap" if action == "enable" else "bootout"
        steps = [["launchctl", verb, f"gui/{os.getuid()}", service_file()]]
    else:
        steps = [
            ["systemctl", "--user", "daemon-reload"],
            ["systemctl", "--user", action, "--now", _UNIT],
        ]
    for step in steps:
        if not shutil.which(step[0]) or subprocess.run(step, capture_output=True).returncode:
            return " ".join(steps[-1])
    return ""


def install() -> str:
    """Install the service, and return the command that starts it if that failed from here."""
    if os.name == "nt":
        raise DelegationError(
            "there is no service for Windows; run `delegation watch start` at login"
        )
    uninstall()
    files.replace(service_file(), render())
    return _manage("enable")


def uninstall() -> bool:
    if not os.path.exists(service_file()):
        return False
    _manage("disable")
    files.remove(service_file())
    return True
