"""`doctor`'s checks on work that the logs show and the rate leaves out."""

import json
from collections.abc import Iterator

from delegation.config import paths
from delegation.doctor.result import WARN, Check
from delegation.phrases import plural
from delegation.queries import uncounted
from delegation.queries.ledger import Ledger
from delegation.queries.rate import Selection


def checks(ledger: Ledger, selection: Selection) -> Iterator[Check]:
    totals = ledger.totals(selection)
    seen = uncounted.tools_and_agents(ledger, selection)
    if unread := [work for work in seen if work.kind == uncounted.AGENT]:
        detail = f"work went to {_listed(unread)}, whose logs cannot be read; the gate only warns"
        step = "Start it with `delegation run --worktree -- COMMAND`, which counts its diff."
        yield Check("unread delegates", WARN, detail, step)
    if unfound := uncounted.without_logs(ledger, selection):
        detail = f"the supervisor ran {_listed(unfound)}, and no log of that is found"
        step = f"If it has homes of its own, list them in {paths.config_file()}, as below. "
        step += "A run with --ephemeral leaves no log."
        paste = f'[logs]\n{unfound[0].name} = ["~/.{unfound[0].name}", "~/tasks/*/home"]'
        yield Check("missing logs", WARN, detail, step, paste)
    people = uncounted.independent(ledger, selection)
    doubtful = [person for person in people if person.through_terminal]
    if doubtful or (people and totals.supervisor and not totals.delegate):
        yield _independent((doubtful or people)[0])
    if totals.unsupervised > totals.delegate:
        detail = f"{plural(totals.unsupervised, 'line')} had no supervisor in the 12 hours before"
        step = "If you had one, list its home under [logs]. If it is not Claude Code, add a "
        step += '[[roles]] rule with role = "supervisor". Scheduled runs rightly stay out.'
        yield Check("unsupervised work", WARN, detail, step)


def _listed(work: list[uncounted.Uncounted]) -> str:
    return ", ".join(f"{item.name} ({plural(item.calls, 'time')})" for item in work)


def _independent(person: uncounted.IndependentWork) -> Check:
    detail = f"{plural(person.lines, 'line')} from {person.agent} look like a person's"
    if person.through_terminal:
        detail += ", but the supervisor started it in a terminal multiplexer"
    keys = {"agent": person.agent, "originator": person.originator, "role": "delegate"}
    rule = [f"{key} = {json.dumps(value)}" for key, value in keys.items() if value]
    step = f"If the supervisor drives it and you do not, add this to {paths.config_file()}:"
    return Check("independent work", WARN, detail, step, "\n".join(("[[roles]]", *rule)))
