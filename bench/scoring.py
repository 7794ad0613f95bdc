"""Time each command that judges or lands work, on a small and a large project.

Needs the `browser` extra and Chromium. Delegates and items take no time of their own.
"""

import json
import shlex
import statistics
import tempfile
from collections import defaultdict

from bench.pictures import page_of
from bench.sandbox import DELEGATION, sandbox
from bench.verifying import GIT, commit, inside, sources

# Files, those that a delegate changes, the page's size, and held-out points.
PROJECTS = {"small": (20, 1, "320x240", 100), "large": (10_000, 500, "1440x4000", 100_000)}
REJECTED = 1
CARD = """
[[item]]
id = "passes"
run = "true"
[[item]]
id = "fails"
run = "false"
[[item]]
id = "page"
kind = "design"
run = "cp ../on.png $SCORE_OUT/page.png"
reference = "design"
candidate = "$SCORE_OUT"
"""


def measure(box, files, changed, size, points, runs=3):
    root, times = box.folder / "project", defaultdict(list)

    def timed(line, name="", code=0):
        took, _ = box.run(inside(root, DELEGATION, *shlex.split(line)), codes=(code,))
        times[name or " ".join(line.split()[:2])].append(took)

    (box.folder / "page.html").write_text(page_of(0, 20))
    (box.folder / "brief").write_text("Change it.")
    rows = "".join(f"{number},{number + 0.5}\n" for number in range(points))
    (box.folder / "points.csv").write_text(f"id,value\n{rows}")
    box.own.mkdir()
    (box.own / "config.toml").write_text('[gate]\ndelegate_command = "true"\n')
    commit(box, root, {**sources(files), "Makefile": "test:\n\ttrue\n"})
    edit = f"for file in $(git ls-files src | head -{changed}); do echo more >> $file; done"
    for _ in range(runs):
        timed("score init")
        (root / "scorecard.toml").write_text(CARD)
        capture = f"score capture --page ../page.html --size {size}"
        for options in ("--out design/page.png", "--out ../on.png", "--hide h3 --out ../off.png"):
            timed(f"{capture} {options}")
        timed("score object ../on.png ../off.png")
        timed("score hold points ../points.csv")
        timed("score freeze")
        timed("score waive fails --why slow")
        timed("score approve page")
        commit(box, root, {})
        timed("score")
        timed("score --against HEAD")
        timed("score retire fails --why gone")
        timed("delegate --stdin ../brief", "delegate")
        timed(f"run --check false -- sh -c '{edit}'", code=REJECTED)
        job = json.loads(box.run([DELEGATION, "jobs", "--json"])[1])["jobs"][0]
        assert len(job["files"]) == changed
        for command in ("log", "wait", "diff", "apply", "stop"):
            timed(f"jobs {command} {job['id']}", code=REJECTED if command == "wait" else 0)
        box.run([*GIT, "-C", root, "reset", "-q", "--hard", "HEAD~"])
    return {name: statistics.median(taken) for name, taken in times.items()}


if __name__ == "__main__":
    columns = []
    for project in PROJECTS.values():
        with tempfile.TemporaryDirectory() as no_logs, sandbox(no_logs) as box:
            columns.append(measure(box, *project))
    for name in columns[0]:
        print(f"| `{name}` |", *(f"{column[name] * 1000:,.0f} |" for column in columns))
