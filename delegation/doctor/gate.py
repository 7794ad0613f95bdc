"""`doctor`'s checks on the way from a client's hook to a started delegate."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator

from delegation.agents.adapter import SUPERVISOR
from delegation.cache import snapshot
from delegation.counting import shell
from delegation.counting.shell.arguments import program_name
from delegation.doctor.result import FAIL, PASS, WARN, Check
from delegation.errors import DelegationError
from delegation.gate import routes
from delegation.install import effective_verdict, health, hook_file
from delegation.install.effective_verdict import EffectiveVerdict
from delegation.system import programs

_STATUSES = {health.WORKING: PASS, health.BROKEN: FAIL}
_SECONDS_TO_START = 60


def checks() -> Iterator[Check]:
    latest = snapshot.load()
    try:
        clients = effective_verdict.clients(latest) if latest else []
        verdicts = [
            effective_verdict.for_client(client, latest, os.getcwd())
            for client in clients
            if latest
        ]
    except DelegationError as error:
        yield Check("gate", FAIL, str(error), "Do as that says.")
        return
    for here in verdicts:
        status = _STATUSES.get(here.hooks.status, WARN)
        yield Check("hooks", status, here.hooks.detail, here.hooks.next_step)
        yield from _other_projects(here)
        if here.hooks.status != health.BROKEN:
            yield _verdict(here)
            yield _route(here)


def _other_projects(here: EffectiveVerdict) -> Iterator[Check]:
    for path in hook_file.installed_files(here.dialect):
        project = os.path.dirname(os.path.dirname(path))
        # A project that has been deleted is no fault.
        if os.path.isdir(project) and path == here.dialect.hooks_file(project):
            there = health.check_hooks(here.dialect, project)
            if there.status == health.BROKEN and there != here.hooks:
                yield Check("hooks", FAIL, there.detail, f"In {project}: {there.next_step}")


def _verdict(here: EffectiveVerdict) -> Check:
    if here.gate.role != SUPERVISOR:
        step = f"Run `{health.install_command(here.dialect)}`, which offers the rule."
        return Check("gate", WARN, f"no rule makes {here.dialect.title} a supervisor", step)
    return Check("gate", PASS, here.describe())


def _route(here: EffectiveVerdict) -> Check:
    advice = here.gate.advice
    if advice.obstacle:
        return Check("route", WARN, advice.obstacle, "Until that changes, the gate only warns.")
    if not advice.command:
        return Check("route", PASS, f"the model is told to {advice.text}")
    step = "Put it on PATH, or set gate.delegate_command to a command that works."
    chosen = routes.chosen_command(here.gate.latest["settings"])
    if chosen:
        # No option is known to keep a user's own command from spending tokens.
        absent = [word for word in _programs_in(chosen) if not shutil.which(word)]
        if absent:
            return Check("route", WARN, f"{absent[0]} is not on PATH", step)
        return Check("route", PASS, f"the programs in `{chosen}` are there; it was not run")
    command = here.gate.routes.command(here.gate.caller.author)
    if failure := _start_for_help(command):
        return Check("route", WARN, f"`{shlex.join(command)}` does not start: {failure}", step)
    return Check("route", PASS, f"`{shlex.join(command)}` starts through `delegation run`")


def _programs_in(command: str) -> list[str]:
    started = shell.analyze(command).invocations
    words = command.split()
    return [
        word for each in started for word in words if program_name(word) == each.argv[0] != "cd"
    ]


def _start_for_help(command: list[str]) -> str:
    """Ask a delegate for its help, which spends no tokens, and return any cause of failure."""
    argv = [
        programs.delegation_command(),
        "run",
        "--timeout",
        f"{_SECONDS_TO_START}s",
        "--",
        *command,
        "--help",
    ]
    # In a home of its own, so that the run is no part of the user's history.
    with tempfile.TemporaryDirectory() as home:
        try:
            done = subprocess.run(
                argv,
                env={**os.environ, "DELEGATION_HOME": home},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
            )
        except OSError as error:
            return f"{argv[0]}: {error.strerror}"
    summary = done.stdout.rpartition("--- job ")[2].partition("\n")[0]
    return (summary.partition(", ")[2] or done.stderr.strip()) if done.returncode else ""
