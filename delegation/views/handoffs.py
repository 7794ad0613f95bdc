"""Hand-offs, and the evidence for a session's role, on a terminal."""

from delegation.agents.adapter import COMMAND, DELEGATE, MCP, RUN, SUBAGENT
from delegation.phrases import money, plural
from delegation.queries.handoffs import Handoff, SessionEvidence
from delegation.queries.rate import Selection
from delegation.views import wording
from delegation.views.terminal import Terminal

_MAX_SHOWN = 20
_EVIDENCE = {
    RUN: "started it through `delegation run`",
    SUBAGENT: "started it as a subagent",
    MCP: "had an MCP call open when it began, and that call's result names it",
    COMMAND: "ran a command that starts its agent, at most two minutes before it began",
}


def render(selection: Selection, handoffs: list[Handoff]) -> str:
    terminal = Terminal()
    terminal.line(("Hand-offs", "bold"), "  ", (wording.window(selection), "dim"))
    # Most subagents only search or read.
    shown = [handoff for handoff in handoffs if handoff.lines or handoff.how != SUBAGENT]
    if not shown:
        terminal.line("No supervisor handed work over in this window.")
        return terminal.text()
    width = len(plural(max(handoff.lines for handoff in shown[:_MAX_SHOWN]), "line")) + 1
    for handoff in shown[:_MAX_SHOWN]:
        _show(terminal, handoff, width)
    terminal.line()
    lines = sum(handoff.lines for handoff in shown if handoff.role == DELEGATE)
    total = f"{plural(len(shown), 'hand-off')}, {plural(lines, 'delegated line')}."
    terminal.line(total, " --json lists them all." if len(shown) > _MAX_SHOWN else "")
    terminal.line("`delegation explain --session ID` gives the evidence for one.")
    return terminal.text()


def _show(terminal: Terminal, handoff: Handoff, width: int) -> None:
    files = f" in {plural(len(handoff.files), 'file')}" if handoff.files else ""
    who = f"{handoff.agent} ({handoff.model})" if handoff.model else handoff.agent
    terminal.line()
    size = (plural(handoff.lines, "line").rjust(width), "bold")
    terminal.line(
        size,
        f"{files} of {handoff.project}, by {who}",
        "" if handoff.cost is None else f", for {money(handoff.cost)}",
        (f": {handoff.verdict}" if handoff.verdict else "", "bold"),
    )
    # Ids that begin with the time differ only at their ends.
    session = handoff.delegate_session.partition("/")[0][-8:]
    details = f"{handoff.how}  from {handoff.supervisor_session[:8]}  session {session}"
    terminal.line(" " * (width + 1), (f"{handoff.time[:16].replace('T', ' ')}  {details}", "dim"))
    if handoff.role != DELEGATE:
        terminal.line(" " * (width + 1), f"Counted as {handoff.role} lines, not as delegated ones.")


def explain(session: SessionEvidence) -> str:
    terminal, origin = Terminal(), session.origin
    terminal.line(("Session ", "bold"), f"{session.id}: {session.agent}, in {session.project}")
    for part in session.parts:
        who = f"{'Subagent' if part.subagent else 'Model'} {part.model or '(not logged)'}"
        because = f", because {part.reason}. {plural(part.lines, 'line')}."
        terminal.paragraph(f"{who}: ", (part.role, "bold"), because, hanging=2)
        if part.unsupervised_lines:
            terminal.paragraph(
                f"{part.unsupervised_lines:,} of them are unsupervised and not in the rate: "
                "no supervisor made a call in the 12 hours before.",
                indent=2,
                hanging=2,
            )
    for line in _evidence(session):
        terminal.paragraph(line, hanging=2)
    if origin.call_id or origin.run:
        ids = (origin.call_id and f"call {origin.call_id}", origin.run and f"run {origin.run}")
        terminal.line((", ".join(filter(None, ids)), "dim"))
    return terminal.text()


def _evidence(session: SessionEvidence) -> list[str]:
    origin, lines = session.origin, []
    if session.parent:
        lines.append(f"It is a sub-agent of session {session.parent}.")
    if origin.supervisor:
        whom = "The" if origin.handoff == session.id else f"As to session {origin.handoff}, the"
        lines.append(f"{whom} supervisor's session {origin.supervisor} {_EVIDENCE[origin.how]}.")
    elif origin.run:
        lines.append("`delegation run` started it, from no supervisor's session that we know.")
    elif origin.inherited and not session.parent:
        lines.append("The session that started it has been forgotten.")
    else:
        lines.append("Nothing shows that a supervisor's session handed it off.")
    if marks := ", ".join(filter(None, (session.launch, session.originator))):
        lines.append(f"Its own log says that it was started as: {marks}.")
    return lines
