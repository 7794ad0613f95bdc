"""Guided fuzzing, after `pip install atheris`: python -m bench.fuzz -max_total_time=300."""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["delegation"]):
    from delegation import agents
    from delegation.agents import jsonl
    from delegation.agents.claude import reader as _claude  # noqa: F401
    from delegation.agents.codex import reader as _codex  # noqa: F401
    from delegation.agents.collector import Collector
    from delegation.agents.copilot import reader as _copilot  # noqa: F401
    from delegation.agents.gemini import reader as _gemini  # noqa: F401
    from delegation.agents.listing import LogFile
    from delegation.agents.position import Position
    from delegation.agents.rows import OUR_FAULT
    from delegation.counting import patches, shell  # noqa: F401
    from delegation.counting.shell import (
        powershell,  # noqa: F401
    )
    from delegation.counting.writes import LimitError
    from delegation.history import schema

from bench.commands import compose

TARGETS = ("bash", "powershell", "claude", "codex", "gemini", "copilot")
FIXTURES = Path(__file__).parent.parent / "fixtures/recorded"
# The inputs are small, and would otherwise be parsed whole and never skimmed.
jsonl._SMALL_LOG_BYTES, jsonl._FIRST_BLOCK_BYTES = 0, 256


def try_one(data, log):
    """The first byte picks the target. Any exception but a stated limit is a finding."""
    target = TARGETS[data[0] % len(TARGETS)] if data else "bash"
    if target in agents.NAMES:
        log.write_bytes(data[1:])
        position = Position.start_of(LogFile(target, str(log), log.stat()))
        found = Collector(target, str(log), position, replaces=True)
        found.read()
        for table, rows in found.tables().items():
            schema.pack(schema.STAGED[table], rows)
        if faults := [sign.tool for sign in found.signs if sign.kind == OUR_FAULT]:
            raise AssertionError(faults)
    else:
        with suppress(LimitError):
            shell.analyze(data[1:].decode(errors="replace"), "/repo", target).uncounted()


def seeds():
    for seed in range(200):
        yield bytes([seed % 8 == 0]) + compose(seed)[0].encode()[:1500]
    for number, agent in enumerate(TARGETS):
        for log in sorted(FIXTURES.glob(f"*/{agent}/**/*.jsonl"))[::8]:
            lines = log.read_bytes().splitlines(keepends=True)
            for start in range(1, min(len(lines), 60), 4):
                yield bytes([number]) + b"".join([lines[0], *lines[start : start + 4]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        corpus, scratch = Path(folder, "corpus"), Path(folder, "chats", "log.jsonl")
        corpus.mkdir()
        scratch.parent.mkdir()
        for number, seed in enumerate(seeds()):
            (corpus / str(number)).write_bytes(seed)
        options = ["-timeout=5", "-max_len=12000", *sys.argv[1:]]
        atheris.Setup([sys.argv[0], str(corpus), *options], lambda data: try_one(data, scratch))
        atheris.Fuzz()
