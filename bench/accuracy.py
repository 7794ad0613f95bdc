"""Measure the shell counter against real Bash: python -m bench.accuracy [FIRST_SEED [COUNT]]."""

import re
import statistics
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from bench.commands import compose
from bench.truth import Bash
from delegation.counting import shell

# Seeds under this were used while developing, and the tests use some of them.
FIRST_UNSEEN_SEED = 1_000_000
EXACT_OVERALL, EXACT_PER_FORM = 0.995, 0.98

_MARKER = re.compile(r"(?:python3? -c|node -e|ruby -e|perl -e|<<.*EOF)")


def _after_first_marker(command):
    marker = _MARKER.search(command)
    return len(command[marker.end() :].strip("\n").split("\n")) if marker else 0


COUNTERS = {
    "delegation": lambda command: sum(write.lines for write in shell.count(command, "/repo")),
    "edit tools only": lambda command: 0,
    "marker regex": _after_first_marker,
}


def measure(seeds):
    """For each command that Bash accepts: its text, its forms and its true lines."""
    composed = [compose(seed) for seed in seeds]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(4) as pool:
        truths = pool.map(Bash(folder).lines_written, (command for command, _ in composed))
        return [
            (*case, truth)
            for case, truth in zip(composed, truths, strict=True)
            if truth is not None
        ]


def _ranks(values):
    positions = defaultdict(list)
    for position, value in enumerate(sorted(values)):
        positions[value].append(position)
    means = {value: statistics.fmean(found) for value, found in positions.items()}
    return [means[value] for value in values]


def score(pairs):
    """From (counted, true) pairs: exact share, median and worst relative error, Spearman."""
    errors = [abs(counted - true) / max(true, 1) for counted, true in pairs]
    try:
        spearman = f"{statistics.correlation(*map(_ranks, zip(*pairs, strict=True))):.3f}"
    except statistics.StatisticsError:
        spearman = "undefined"
    return errors.count(0) / len(errors), statistics.median(errors), max(errors), spearman


def _cells(pairs):
    exact, median, worst, spearman = score(pairs)
    return f"{exact:.2%} | {median:.0%} | {worst:.0%} | {spearman}"


def main(first=FIRST_UNSEEN_SEED, count=10_000):
    cases = measure(range(first, first + count))
    results = {
        name: [(counter(c), true) for c, _, true in cases] for name, counter in COUNTERS.items()
    }
    print(f"Seeds {first:,} to {first + count - 1:,}; Bash accepted {len(cases):,} commands.\n")
    print("| Counter | Exact | Median error | Worst error | Spearman |\n|---|--:|--:|--:|--:|")
    for name, pairs in results.items():
        print(f"| {name} | {_cells(pairs)} |")
    print("\n| Form | Commands | Exact | Median error | Worst error | Spearman |", end="")
    print(" Edit tools exact | Regex exact |\n|---|" + "--:|" * 7)
    lowest = 1.0
    for form in sorted({form for _, forms, _ in cases for form in forms}):
        ours, *baselines = (
            [pair for pair, case in zip(pairs, cases, strict=True) if form in case[1]]
            for pairs in results.values()
        )
        lowest = min(lowest, score(ours)[0])
        others = " | ".join(f"{score(pairs)[0]:.1%}" for pairs in baselines)
        label = re.sub(r"([|>&])", r"\\\1", form)
        print(f"| {label} | {len(ours):,} | {_cells(ours)} | {others} |")
    return 0 if score(results["delegation"])[0] >= EXACT_OVERALL and lowest >= EXACT_PER_FORM else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
