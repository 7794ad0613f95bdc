"""Write a home folder of logs in a given shape: python -m bench.shapes SHAPE FOLDER."""

import random
import sys
from datetime import datetime, timedelta
from pathlib import Path

from bench.commands import compose
from delegation.demo.logs import ClaudeLog, CodexLog
from delegation.demo.week import write_week


def _code(chance, lines, prefix=""):
    return "".join(
        f"{prefix}value_{chance.randrange(10**6)} = compute({n})\n" for n in range(lines)
    )


def _when(chance):
    return datetime.now() - timedelta(days=chance.uniform(0.1, 29))


def _work(log, chance):
    """A read, a command and an edit, with results of a believable size."""
    path = f"{log.cwd}/src/module_{chance.randrange(200)}.py"
    log.say(_code(chance, 10))
    log.result(log.request("Read", {"file_path": path}), toolUseResult={"file": _code(chance, 300)})
    log.call("Bash", {"command": f"pytest -q -k case_{chance.randrange(999)} 2>&1 | tail -5"})
    pair = {"old_string": _code(chance, 4), "new_string": _code(chance, 9)}
    log.result(
        log.request("Edit", {"file_path": path, **pair}),
        toolUseResult={"originalFile": _code(chance, 300)},
    )


def tiny(home, _):
    write_week(home / ".claude", home / ".codex", datetime.now())


def many_small(home, chance):
    for number in range(15_000):
        cwd = f"/home/dev/project-{number % 50}"
        _work(ClaudeLog(home / ".claude", cwd, _when(chance)), chance)
        CodexLog(home / ".codex", cwd, _when(chance)).patch(
            f"*** Add File: a.py\n{_code(chance, 9, '+')}"
        )


def one_huge(home, chance):
    log = ClaudeLog(home / ".claude", "/home/dev/app", _when(chance))
    while not log.path.exists() or log.path.stat().st_size < 10**9:
        _work(log, chance)


def shell_heavy(home, chance):
    """Every call is a different, deliberately hard command that types something."""
    for session in range(100):
        log = ClaudeLog(home / ".claude", "/home/dev/app", _when(chance))
        for seed in range(session * 200, session * 200 + 200):
            log.call("Bash", {"command": compose(seed)[0]})


def team(folder, _):
    """Not logs: the exports of 200 people who each make 300 writes on 250 days of a year."""
    import duckdb

    folder.mkdir(parents=True, exist_ok=True)
    for person in range(200):
        duckdb.sql(f"""
            COPY (SELECT 1 AS schema_version, 'host-{person}' AS host,
                now() - to_seconds((75000 - n) * 420) AS time,
                if(n % 3 = 0, 'claude', 'codex') AS agent,
                'call_' || md5('{person}-' || n) AS call_id,
                0 AS part, if(n % 3 = 0, 'supervisor', 'delegate') AS role,
                'project-' || (n // 50 + {person}) % 80 AS project, md5(project)[:16] AS project_id,
                md5('{person}:' || n // 50) AS session,
                'model-' || n % 3 AS model, false AS subagent,
                if(n % 3 = 0, 'edit', 'patch') AS channel,
                '/home/{person}/' || project || '/' || hash(n) % 40 || '.py' AS file,
                (hash(n) % 40)::INTEGER AS added, 1 AS removed, added + 1 AS lines,
                1 AS counting_version
            FROM range(75000) AS numbers(n)) TO '{folder}/{person}.parquet' (COMPRESSION zstd)
        """)


SHAPES = {shape.__name__: shape for shape in (tiny, many_small, one_huge, shell_heavy, team)}

if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in SHAPES:
        sys.exit(f"{__doc__} Shapes: {', '.join(SHAPES)}.")
    SHAPES[sys.argv[1]](Path(sys.argv[2]), random.Random(1))
