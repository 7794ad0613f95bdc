"""The `explain` command."""

import sys

import click

from delegation.cli.output import json_option, print_json, say
from delegation.counting.writes import LimitError
from delegation.phrases import plural
from delegation.queries import explanation
from delegation.queries.explanation import Explanation


@click.command()
@click.argument("command", required=False)
@click.option("--call", "call_id", metavar="ID", help="Trace a call from the history instead.")
@click.option("--session", metavar="ID", help="Give the evidence for a session's role instead.")
@click.option("--cwd", metavar="DIR", help="Where the command would run.  [default: here]")
@click.option("--powershell", is_flag=True, help="Read the command as PowerShell.")
@json_option
def explain(
    command: str | None,
    call_id: str | None,
    session: str | None,
    cwd: str | None,
    powershell: bool,
    as_json: bool,
) -> None:
    """Show what counts in a command or a call, or why a session has its role.

    The command comes as an argument or on standard input. It is never run.
    """
    if sum(map(bool, (command, call_id, session))) > 1:
        raise click.UsageError("give only one of a command, --call and --session")
    if session:
        _explain_session(session, as_json)
        return
    if call_id:
        _explain_past_call(call_id, as_json)
        return
    if command is None and sys.stdin.isatty():
        raise click.UsageError("give a command as an argument or on standard input")
    if command in (None, "-"):
        command = sys.stdin.buffer.read().decode("utf-8-sig", "replace").replace("\r\n", "\n")
    tool = "PowerShell" if powershell else "Bash"
    try:
        found = explanation.explain(tool, {"command": command}, cwd or ".")
    except LimitError as error:
        raise click.UsageError(f"past a limit, so it would count 0: {error}") from None
    if as_json:
        print_json({"schema": 1, **found.as_json()})
    else:
        _show(found)


def _explain_session(session: str, as_json: bool) -> None:
    from delegation.cli.query_options import updated
    from delegation.queries import handoffs
    from delegation.views import documents
    from delegation.views.handoffs import explain

    found = handoffs.explain_session(updated().ledger, session)
    if as_json:
        print_json(documents.session(found))
    else:
        sys.stdout.write(explain(found))


def _explain_past_call(call_id: str, as_json: bool) -> None:
    from delegation.cli.query_options import updated
    from delegation.ingest import past_call

    call, found = past_call.find(updated().ledger, call_id)
    if as_json:
        print_json({"schema": 1, **found.as_json(), "call": call._asdict()})
        return
    say(f"Call {call.id}: {call.agent} ({call.model or '?'}) as {call.role}")
    say(f"  at {call.time} in {call.project}, session {call.session}")
    say(f"  log {call.log}" + (f":{call.line}" if call.line else ""))
    if call.note:
        say(f"  {call.note}")
    _show(found)


def _show(found: Explanation) -> None:
    say(f"{plural(found.lines, 'line')} counted.")
    for title, pieces in (("Counts", found.counted), ("Does not count", found.not_counted)):
        if pieces:
            say(f"{title}:")
        for piece in pieces:
            channel = f"{piece.channel}: " if piece.channel else ""
            target = f" -> {piece.file}" if piece.file else ""
            say(f"{piece.lines:7,}  {channel}{piece.what}{target} ({piece.why})")
    if not found.counted and not found.not_counted:
        say(
            "It types no text into a file or an interpreter, and commands themselves are not lines."
        )
