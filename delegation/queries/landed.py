"""Lines committed in Git: the `landed` reference's denominator."""

from __future__ import annotations

import os
import subprocess
from collections import Counter
from typing import TYPE_CHECKING

from delegation.queries.rate import Selection, facts, total
from delegation.system import repository

if TYPE_CHECKING:
    from delegation.queries.ledger import Ledger
    from delegation.queries.report import Document

_GIT_SECONDS = 20


def landed(ledger: Ledger, selection: Selection) -> Document:
    """Delegate lines over committed lines, unclipped, in the repositories that are on this disk."""
    active = f"SELECT DISTINCT cwd FROM lines WHERE host = '' AND {selection.sql()}"
    commits: dict[str, tuple[int, int]] = {}
    measured = set()
    for root in {ledger.projects.roots[cwd] for (cwd,) in ledger.store.rows(active)}:
        if repository.find(root) and (found := _commits(root, selection)) is not None:
            commits |= found
            measured.add((ledger.projects.name(root),))
    ledger.store.define("measured", "project", list(measured))
    rows = facts("lines", f"{selection.sql()} AND host = '' AND project IN (FROM measured)")
    ledger.store.define("commits", "ts BIGINT, amount BIGINT", list(commits.values()))
    both = f"SELECT ts, role, amount FROM ({rows}) UNION ALL SELECT ts, 'git', amount FROM commits"
    delegate, committed = total("delegate"), total("git")
    days = ledger.store.records(f"""
        SELECT day::VARCHAR AS key, {delegate} / nullif({committed}, 0) AS rate,
               {delegate} AS delegate_lines, {committed} AS committed_lines
        FROM ({ledger.define_days(both, selection.window.zone)})
        GROUP BY ROLLUP (day) ORDER BY day NULLS LAST
    """)
    overall = days.pop()
    del overall["key"]
    return {**overall, "repositories": len(measured), "days": days}


def _commits(root: str, selection: Selection) -> dict[str, tuple[int, int]] | None:
    """Each commit's time and its added plus removed lines, or None if Git cannot say."""
    window = selection.window
    command = ["git", "-C", root, "log", "--branches", "HEAD", "--no-merges", "--numstat"]
    # A repository's own settings must not run programs, and a partial clone must not fetch.
    command += ["--no-ext-diff", "--no-textconv", "--no-show-signature", "--format=@%H %ct"]
    command += [f"--max-age={window.starts // 1000}", "--"]
    environment = {name: value for name, value in os.environ.items() if name[:4] != "GIT_"}
    environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
    try:
        output = subprocess.check_output(
            command,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=environment,
            timeout=_GIT_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    times: dict[str, int] = {}
    lines: Counter[str] = Counter()
    commit = ""
    for fields in map(bytes.split, output.splitlines()):
        if fields and fields[0].startswith(b"@"):
            commit = fields[0].decode()
            times[commit] = int(fields[1]) * 1000
        elif fields and fields[0].isdigit():
            lines[commit] += int(fields[0]) + int(fields[1])
    return {c: (at, lines[c]) for c, at in times.items() if window.starts <= at < window.ends}
