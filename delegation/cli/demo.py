"""The `demo` command."""

import os
import subprocess
import tempfile
from pathlib import Path

import click

from delegation.cli.output import say
from delegation.cli.report import report
from delegation.demo import build_home, verifying
from delegation.system import detached


@click.command(context_settings={"ignore_unknown_options": True})
@click.option(
    "--home",
    type=click.Path(file_okay=False),
    help="Keep the demo in this folder, to explore it with DELEGATION_HOME.",
)
@click.option(
    "--verify", is_flag=True, help="Show two verified runs instead, with no agent needed."
)
@click.argument("report_options", nargs=-1, type=click.UNPROCESSED)
def demo(home: str | None, verify: bool, report_options: tuple[str, ...]) -> None:
    """Report on a sample week of logs, in a home of its own.

    Any option of `report` may follow. Your own logs and history are not touched.
    """
    with tempfile.TemporaryDirectory(prefix="delegation-demo-") as temporary:
        os.environ["DELEGATION_HOME"] = build_home(home or temporary)
        if verify:
            _show_verified_runs(Path(os.environ["DELEGATION_HOME"]))
        else:
            say("A made-up week of Claude Code and Codex logs, read as yours would be.", err=True)
            say("`delegation demo --verify` shows how delegated work is judged.", err=True)
            say(err=True)
            with report.make_context("report", list(report_options)) as context:
                report.invoke(context)
    if home:
        say(err=True)
        say(f"Explore it with DELEGATION_HOME={home} and any command, such as savings.", err=True)


def _show_verified_runs(home: Path) -> None:
    root = verifying.build_repository(home)
    say("A tiny repository with a bug, a test that shows it, and a scorecard.")
    say("The two delegates are scripted stand-ins, not models. Their brief:")
    say(f"    {verifying.BRIEF}")
    for stand_in in verifying.STAND_INS:
        say()
        say(f"== A stand-in that {stand_in.description}")
        say(f"$ delegation run --verify --goal {verifying.GOAL} -- STAND-IN")
        options = ("run", "--verify", "--goal", verifying.GOAL, "--", *stand_in.command(home))
        command = detached.python_command("delegation", *options)
        subprocess.run(command, cwd=root, input=verifying.BRIEF.encode())
    say()
    say("Both said that the tests pass. Only the second one's work is in the repository.")
