"""What counts in one call, what does not, and why."""

import os
from typing import NamedTuple

from delegation.config import settings
from delegation.counting import shell
from delegation.counting.calls import SHELL_TOOLS, as_known_tool, count_call
from delegation.counting.paths import normalize, resolve
from delegation.system import repository

_WHY = {
    "write": "every line of the text",
    "edit": "the changed lines of a minimal diff",
    "patch": "the patch's + and - lines",
    "shell-file": "typed text that reaches a file",
    "inline": "a program typed in the command",
}


class ExplainedWrite(NamedTuple):
    lines: int
    what: str
    file: str | None
    why: str
    channel: str | None = None
    added: int | None = None
    removed: int | None = None


class Explanation(NamedTuple):
    counted: list[ExplainedWrite]
    not_counted: list[ExplainedWrite]

    @property
    def lines(self) -> int:
        return sum(piece.lines for piece in self.counted)

    def as_json(self) -> dict[str, object]:
        counted, not_counted = ([_as_json(piece) for piece in pieces] for pieces in self)
        return {"lines": self.lines, "counted": counted, "not_counted": not_counted}


def _as_json(piece: ExplainedWrite) -> dict[str, object]:
    return {key: item for key, item in piece._asdict().items() if item is not None or key == "file"}


def explain(tool: str, fields: object, cwd: str) -> Explanation:
    cwd = resolve(cwd, normalize(os.getcwd()))
    root, exclusions = repository.root_of(cwd), settings.exclusions(settings.load())
    found = Explanation([], [])
    tool, fields, cwd = as_known_tool(tool, fields, cwd)
    for write in count_call(tool, fields, cwd):
        path, excluded = exclusions.judge(write.channel, write.paths, cwd, root)
        why = excluded or _WHY[write.channel]
        piece = ExplainedWrite(write.lines, write.origin, path or None, why)
        if excluded:
            found.not_counted.append(piece)
        else:
            counted = piece._replace(
                channel=write.channel, added=write.added, removed=write.removed
            )
            found.counted.append(counted)
    if tool in SHELL_TOOLS and isinstance(fields, dict):
        analysis = shell.analyze(fields["command"], cwd, SHELL_TOOLS[tool])
        for what, lines, reader in analysis.uncounted():
            why = f"it feeds `{reader}`, as a message or data" if reader else "it reaches no file"
            found.not_counted.append(ExplainedWrite(lines, what, None, why))
    return found
