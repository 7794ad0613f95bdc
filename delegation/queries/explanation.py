"""What counts in one call, what does not, and why."""

import os
from typing import Any

from delegation.agents.registry import load_settings
from delegation.config import settings
from delegation.counting import shell
from delegation.counting.calls import SHELL_TOOLS, count_call
from delegation.counting.paths import normalize, resolve
from delegation.system import repository

_WHY = {
    "write": "every line of the text",
    "edit": "the changed lines of a minimal diff",
    "patch": "the patch's + and - lines",
    "shell-file": "typed text that reaches a file",
    "inline": "a program typed in the command",
}


def explain(tool: str, fields: object, cwd: str) -> dict[str, Any]:
    cwd = resolve(cwd, normalize(os.getcwd()))
    root, exclusions = repository.root_of(cwd), settings.exclusions(load_settings())
    counted: list[dict[str, Any]] = []
    not_counted = []
    for write in count_call(tool, fields, cwd):
        path, excluded = exclusions.judge(write.channel, write.paths, cwd, root)
        entry = {"lines": write.lines, "what": write.origin, "file": path or None}
        if excluded:
            not_counted.append({**entry, "why": excluded})
        else:
            counts = {"channel": write.channel, "added": write.added, "removed": write.removed}
            counted.append({**entry, **counts, "why": _WHY[write.channel]})
    if tool in SHELL_TOOLS and isinstance(fields, dict):
        for what, lines, reader in shell.analyze(
            fields["command"], cwd, SHELL_TOOLS[tool]
        ).uncounted():
            why = f"it feeds `{reader}`, as a message or data" if reader else "it reaches no file"
            not_counted.append({"lines": lines, "what": what, "file": None, "why": why})
    total = sum(entry["lines"] for entry in counted)
    return {"lines": total, "counted": counted, "not_counted": not_counted}
