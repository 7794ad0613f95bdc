"""Guided fuzzing, after `pip install atheris`: python -m bench.fuzz -max_total_time=300."""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["delegation"]):
    from delegation.agents.collector import Collector
    from delegation.agents.registry import AGENTS
    from delegation.cache.positions import Position
    from delegation.counting import patches, shell  # noqa: F401
    from delegation.counting.writes import LimitError
    from delegation.history import schema

from bench.commands import compose

TARGETS = ("bash", "powershell", "claude", "codex", "gemini", "copilot")
FIXTURES = Path(__file__).parent.parent / "fixtures/recorded"


def try_one(data, log):
    """The first byte picks the target. Any exception but a stated limit is a finding."""
    target = TARGETS[data[0] % len(TARGETS)] if data else "bash"
    if target in AGENTS:
        log.write_bytes(data[1:])
        found = Collector(target, str(log), replaces=True, tokens=len(data) % 2 == 0)
        AGENTS[target].read(found, Position((0, 1 << 60, 0, 0)))
        for table, rows in found.rows().items():
            schema.pack(schema.STAGED[table], rows)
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
