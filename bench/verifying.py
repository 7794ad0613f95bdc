"""Our overhead for a verified run, and with --timing how often a timing item reads right."""

import json
import os
import shlex
import statistics
import sys
import tempfile
from collections import Counter

from bench.sandbox import DELEGATION, sandbox

GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
TIMED = """import time
began = time.perf_counter()
{}
print(time.perf_counter() - began)
"""
WORK = {
    "waiting": "time.sleep(0.02 * {})",
    "computing": "sum(number * number for number in range(int(1e6 * {})))",
}


def commit(box, root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Files"]):
        box.run([*GIT, "-C", root, *step])


def sources(count):
    return {f"src/{n % 200}/{n}.py": f"value = {n}\n" * 100 for n in range(count)}


def inside(root, *command):
    return ["sh", "-c", f"cd {shlex.quote(str(root))} && exec {shlex.join(command)} </dev/null"]


def overhead(box, count, runs=7):
    root = box.folder / f"files-{count}"
    commit(box, root, {**sources(count), "scorecard.toml": '[[item]]\nid = "a"\nrun = "true"\n'})
    ours, plain = [], []
    for run in range(runs):
        verified = (DELEGATION, "run", "--verify", "--", "sh", "-c", f"echo {run} >> src/0/0.py")
        ours.append(box.run(inside(root, *verified))[0])
        trees = [f"../tree-{number}" for number in range(2)]
        adds = (inside(root, "git", "worktree", "add", "--detach", tree) for tree in trees)
        plain.append(sum(box.run(add)[0] for add in adds))
        for tree in trees:
            box.run(inside(root, "git", "worktree", "remove", tree))
    medians = [f"{statistics.median(times):.2f} s" for times in (ours, plain)]
    print(f"{count:,} files: a verified run {medians[0]}, two `git worktree add` {medians[1]}")


def with_dependencies(box, packages=4000, runs=5):
    """Each package has ten files and 125 kB."""
    root = box.folder / "dependencies"
    card = '[[item]]\nid = "a"\nrun = "test -f node_modules/p0/0.js"\n'
    commit(box, root, {**sources(500), "scorecard.toml": card, ".gitignore": "node_modules\n"})
    for package in range(packages):
        (root / f"node_modules/p{package}").mkdir(parents=True)
        for file in range(10):
            (root / f"node_modules/p{package}/{file}.js").write_bytes(os.urandom(12_500))
    box.run([DELEGATION, "cache", "clear"])
    os.sync()
    times = []
    for run in range(1 + runs):
        verified = (DELEGATION, "run", "--verify", "--", "sh", "-c", f"echo {run} >> src/0/0.py")
        times.append(box.run(inside(root, *verified))[0])
        box.settle()
    used = json.loads(box.run([DELEGATION, "cache", "--json"])[1])["tree_bytes"]
    first, second, later = times[0], times[1], statistics.median(times[1:])
    print(
        f"{packages * 10:,} files of dependencies: the first run {first:.1f} s, the second "
        f"{second:.2f} s, later ones {later:.2f} s; {used / 1e6:,.0f} MB of trees"
    )


def timing(box, kind, trials=40):
    root = box.folder / kind
    run = json.dumps(shlex.join([sys.executable, "timed.py"]))
    card = f'[[item]]\nid = "a"\nkind = "number"\nrun = {run}\nmax = 60\nrepeat = 9\n'
    commit(box, root, {"scorecard.toml": card, "timed.py": TIMED.format(WORK[kind].format(1))})
    for name, scale in (("unchanged", 1), ("30% slower", 1.3)):
        (root / "timed.py").write_text(TIMED.format(WORK[kind].format(scale)))
        command = inside(root, DELEGATION, "score", "--against", "HEAD", "--json")
        items = (json.loads(box.run(command)[1])["items"][0] for _ in range(trials))
        print(f"{kind}, {name}: {dict(Counter(item['change'] for item in items))}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as no_logs, sandbox(no_logs) as box:
        overhead(box, 20)
        overhead(box, 10_000)
        with_dependencies(box)
        for kind in WORK if "--timing" in sys.argv else ():
            timing(box, kind)
