"""Time a report after one appended call on a small home and a large one, in turn."""

import argparse
import statistics

from bench.sandbox import sandbox
from bench.speed import REPORT


def after_an_append(box):
    box.append()
    return box.run(REPORT)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("homes", nargs=2, help="folders with .claude and .codex; only read")
    parser.add_argument("--runs", type=int, default=100)
    options = parser.parse_args()
    with sandbox(options.homes[0]) as small, sandbox(options.homes[1]) as large:
        for box in (small, large):
            box.run(REPORT)
        pairs = [(after_an_append(small), after_an_append(large)) for _ in range(options.runs)]
    first, second = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
    print(f"{first:,.0f} ms and {second:,.0f} ms: {second / first:.2f} times as long")


if __name__ == "__main__":
    main()
