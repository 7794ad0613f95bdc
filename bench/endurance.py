"""The watcher's figures, and 200 kills, over a home of logs: python -m bench.endurance HOME."""

import json
import random
import shutil
import statistics
import sys
import time

import psutil

from bench.sandbox import DELEGATION, sandbox
from delegation.system.files import read_cached

REPORT = [DELEGATION, "report", "--all", "--json"]
APPENDS, KILLS, IDLE_SECONDS = 100_000, 200, 100


def _typed(box):
    """The supervisor's lines in the snapshot, which is all that the status line reads."""
    latest = read_cached(str(box.own / "cache/snapshot"))
    return latest and latest["figures"]["overall"]["supervisor_lines"]


def _wait_for(box, lines):
    began = time.perf_counter()
    while _typed(box) != lines:
        if time.perf_counter() - began > 60:
            raise RuntimeError(f"the snapshot has {_typed(box)} lines, not {lines}")
        time.sleep(0.01)
    return time.perf_counter() - began


def watcher(box):
    box.run(REPORT)
    box.run([DELEGATION, "watch", "start"])
    process = psutil.Process(
        json.loads(box.run([DELEGATION, "watch", "status", "--json"])[1])["pid"]
    )
    lines, delays, memory = _typed(box), [], []
    try:
        for _ in range(20):
            time.sleep(1)
            box.append(1)
            lines += 1
            delays.append(_wait_for(box, lines))
        print(
            f"An append shows after {statistics.median(delays):.2f} s, at worst {max(delays):.2f} s"
        )
        time.sleep(2)
        before = sum(process.cpu_times()[:2])
        time.sleep(IDLE_SECONDS)
        print(f"Idle CPU {(sum(process.cpu_times()[:2]) - before) / IDLE_SECONDS:.2%}")
        at_rest = process.memory_info().rss / 1e6
        for number in range(APPENDS):
            box.append(1)
            if number % 100 == 0:
                time.sleep(0.1)
                memory.append(process.memory_info().rss / 1e6)
        _wait_for(box, lines + APPENDS)
        fifths = [f"{max(memory[n : n + 200]):.0f}" for n in range(0, len(memory), 200)]
        print(f"Peak MB in each fifth of {APPENDS:,} appends: {', '.join(fifths)}")
        time.sleep(1)
        print(f"MB at rest: {at_rest:.0f} before, {process.memory_info().rss / 1e6:.0f} after")
    finally:
        box.run([DELEGATION, "watch", "stop"])


def kills(box):
    """Append a call and kill the report that would store it. Some rounds start from nothing."""
    chance, killed = random.Random(1), 0
    cold, output = box.run(REPORT)
    lines = json.loads(output)["supervisor_lines"]
    box.append(1)
    warm = box.run(REPORT)[0]
    lines += 1
    while killed < KILLS:
        box.append(1)
        lines += 1
        if from_nothing := chance.random() < 0.1:
            shutil.rmtree(box.own)
        report = box.start(REPORT)
        time.sleep(chance.uniform(0.2, 1) * (cold if from_nothing else warm))
        report.kill()
        report.communicate()
        killed += report.returncode < 0
        if from_nothing or chance.random() < 0.3 or killed == KILLS:
            counted = json.loads(box.run(REPORT)[1])["supervisor_lines"]
            if counted != lines or list(box.own.glob("data/*damaged*")):
                raise RuntimeError(f"{counted} lines, not {lines}, after {killed} kills")
    print(f"{killed} kills: no line lost or doubled")


if __name__ == "__main__":
    for trial in (watcher, kills):
        with sandbox(sys.argv[1]) as made:
            trial(made)
