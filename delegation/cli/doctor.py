"""The `doctor` command."""

import sys
from contextlib import closing

import click

from delegation.cli.output import json_option, print_json
from delegation.cli.query_options import WindowOptions, updated, window_options
from delegation.doctor import checklist
from delegation.doctor.fresh_read import FreshRead
from delegation.doctor.result import FAIL, PASS, WARN
from delegation.views.terminal import Terminal

_STYLES = {PASS: "green", WARN: "bold yellow", FAIL: "bold red"}


@click.command()
@window_options
@json_option
def doctor(scope: WindowOptions, as_json: bool) -> None:
    """Check the number and the setup on your own logs. Exits 1 on a failure."""
    window = scope.window()
    with closing(FreshRead()) as fresh:
        done = updated(verify=True)
        checks = list(checklist.run(done, done.ledger.select(window, scope.project), fresh))
    failed = any(check.status == FAIL for check in checks)
    if as_json:
        print_json({"schema": 1, "ok": not failed, "checks": [check._asdict() for check in checks]})
    else:
        terminal = Terminal()
        for name, status, detail, next_step, paste in checks:
            label = (status, _STYLES[status])
            terminal.paragraph(label, "  ", (f"{name}: ", "bold"), detail, hanging=6)
            if next_step:
                terminal.paragraph(next_step, indent=6)
            for line in paste.splitlines():
                terminal.line(" " * 8, line)
        sys.stdout.write(terminal.text())
    sys.exit(1 if failed else 0)
