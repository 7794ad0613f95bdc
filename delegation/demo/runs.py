"""Made-up records of verified runs, and their scores, for the demo week."""

from pathlib import Path

import msgspec

from delegation.demo.logs import CodexLog
from delegation.jobs.records import ACCEPTED, DONE, FAILED, REJECTED, Job, TreeRun

# The card was written after this many hand-offs.
_UNVERIFIED = 3


def write_runs(folder: Path, handed: list[tuple[CodexLog, str]]) -> None:
    folder.mkdir(parents=True)
    scores = []
    for number, (log, supervisor) in enumerate(handed[_UNVERIFIED:]):
        name, ended, is_good = f"{number:08x}", log.at.timestamp(), number % 6 != 4
        plan = TreeRun(
            log.cwd, True, True, tree=f"/trees/{name}", verdict=ACCEPTED if is_good else REJECTED
        )
        job = Job(name, "codex", log.cwd, ended - 1, 7200, 600, isolation=plan, ended=ended)
        job.status, job.exit_code = (DONE, 0) if is_good else (FAILED, 1)
        job.logs, job.threads, job.asked_by = [str(log.path)], [log.session], [supervisor]
        (folder / f"{name}.json").write_bytes(msgspec.json.encode(job))
        failing, size = max(0, 3 - number // 2), 226 - 4 * number + 5 * (number % 3)
        values = {"tests": (failing, not failing)}
        values |= {"bundle-kb": (size, size <= 200)} if log.cwd.endswith("storefront") else {}
        for item, (value, passes) in values.items():
            scores.append(
                (int(ended * 1000), log.cwd, "", name, item, "pass" if passes else "fail", value)
            )
    (folder / "demo.scores").write_bytes(msgspec.json.encode(scores))
