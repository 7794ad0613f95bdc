"""`explain`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from delegation.cli.common import ask, json_option, print_json, say
from delegation.phrases import plural

if TYPE_CHECKING:
    from delegation.queries.ledger import Ledger


@click.command()
@click.argument("command", required=False)
@click.option("--call", "call_id", metavar="ID", help="Trace a call from the history instead.")
@click.option("--cwd", metavar="DIR", help="Where the command would run.  [default: here]")
@click.option("--powershell", is_flag=True, help="Read the command as PowerShell.")
@json_option
def explain(
    command: str | None, call_id: str | None, cwd: str | None, powershell: bool, as_json: bool
) -> None:
    """Show what counts in a shell command or a past call, and why.

    The command comes as an argument or on standard input. It is never run.
    """
    if call_id and command:
        raise click.UsageError("give a command or --call, not both")
    if call_id:
        document = _trace(call_id)
    else:
        if command is None and sys.stdin.isatty():
            raise click.UsageError("give a command as an argument or on standard input")
        if command in (None, "-"):
            command = sys.stdin.buffer.read().decode("utf-8-sig", "replace").replace("\r\n", "\n")
        document = _explain(
            "PowerShell" if powershell else "Bash", {"command": command}, cwd or "."
        )
    if as_json:
        print_json({"schema": 1, **document})
        return
    if call := document.get("call"):
        say(f"Call {call['id']}: {call['agent']} ({call['model'] or '?'}) as {call['role']}")
        say(f"  at {call['time']} in {call['project']}, session {call['session']}")
        say(f"  log {call['log']}" + (f":{call['line']}" if call["line"] else ""))
        if call["note"]:
            say(f"  {call['note']}")
    say(f"{plural(document['lines'], 'line')} counted.")
    for title, key in (("Counts", "counted"), ("Does not count", "not_counted")):
        if document[key]:
            say(f"{title}:")
        for entry in document[key]:
            channel = f"{entry['channel']}: " if "channel" in entry else ""
            target = f" -> {entry['file']}" if entry["file"] else ""
            say(f"{entry['lines']:7,}  {channel}{entry['what']}{target} ({entry['why']})")
    if not document["counted"] and not document["not_counted"]:
        say(
            "It types no text into a file or an interpreter, and commands themselves are not lines."
        )


def _explain(tool: str, fields: object, cwd: str) -> dict[str, Any]:
    from delegation.counting.writes import LimitError
    from delegation.queries import explanation

    try:
        return explanation.explain(tool, fields, cwd)
    except LimitError as error:
        raise click.UsageError(f"past a limit, so it would count 0: {error}") from None


def _trace(call_id: str) -> dict[str, Any]:
    from delegation.ingest import tracing
    from delegation.queries.window import Zone

    def find(ledger: Ledger) -> tuple[list[dict[str, Any]], list[tuple[str]], Zone]:
        rows = ledger.store.records(
            "FROM ledger WHERE starts_with(call_id, ?) ORDER BY call_id <> ?, call_id, part",
            [call_id] * 2,
        )
        # The log may have moved since, or a fork may hold a copy.
        copies = ledger.store.rows(
            "SELECT DISTINCT log FROM typed JOIN contexts USING (context) WHERE call_id = ?",
            [rows[0]["call_id"] if rows else ""],
        )
        return rows, copies, Zone(ledger.settings["timezone"])

    rows, copies, zone = ask(find, holds_history=True).answer
    if not rows:
        raise click.UsageError(f"no call {call_id!r} wrote any lines; `delegation top` lists some")
    first = rows[0]
    if first["call_id"] not in (call_id, rows[-1]["call_id"]):
        raise click.UsageError(f"several calls begin with {call_id!r}; give more of the id")
    rows, call_id = [row for row in rows if row["call_id"] == first["call_id"]], first["call_id"]
    call = {key: first[key] for key in ("agent", "model", "role", "project", "session", "log")}
    call |= {
        "id": call_id,
        "line": None,
        "note": "The log no longer holds it; this is from the history.",
    }
    call["time"] = zone.moment(first["ts"] / 1000).isoformat(timespec="seconds")
    document: dict[str, Any] = {"counted": [], "not_counted": []}
    for row in rows:
        why = row["excluded"] or (
            "" if row["took_effect"] else "the log does not show that it took effect"
        )
        entry = {"lines": row["lines"], "channel": row["channel"], "file": row["file"] or None}
        entry |= {"what": f"+{row['added']} -{row['removed']}", "why": why or "it took effect"}
        document["not_counted" if why else "counted"].append(entry)
    for log in dict.fromkeys([first["log"], *(log for (log,) in copies)]):
        if found := tracing.trace(first["agent"], log, {call_id}).get(call_id):
            call |= {"log": log, "line": tracing.line_number(log, call_id), "note": ""}
            if all(row["took_effect"] for row in rows):
                document = _explain(*found)
            break
    return {**document, "lines": sum(entry["lines"] for entry in document["counted"]), "call": call}
