"""What the two ends of a Claude Code or Codex log show, without reading the rest."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from delegation import agents
from delegation.agents import jsonl
from delegation.agents.adapter import TOP_TIER, tier
from delegation.agents.collector import milliseconds
from delegation.agents.position import Position

_FEW_BYTES, _MANY_BYTES = 2 << 10, 256 << 10
_TIME = re.compile(rb'"timestamp": ?"([^"]{10,40})"')
_HELPER = b'"isSidechain":true'
_MODEL = re.compile(rb'"model": ?"([^"<]+)"')
_SESSION_IN_PATH = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SESSION_KEYS = (b'"sessionId"', b'"id"', b'"forked_from_id"', b'"parent_thread_id"')
_VALUE = re.compile(rb'"\w+": ?"([\w-]+)"')


class Outline(NamedTuple):
    """Times are in milliseconds. `begins` is None where the start shows none."""

    agent: str
    path: str
    begins: int | None
    ends: int
    sessions: set[str]
    # A subagent that shares its session's id, and is no part of another log's role.
    is_helper: bool


def outline_of(agent: str, path: str, position: Position) -> Outline:
    head, tail = jsonl.head_of(path, _FEW_BYTES), b""
    if not (first := _TIME.search(head)):
        first = _TIME.search(head := jsonl.head_of(path, _MANY_BYTES))
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        file.seek(max(0, position.size - _FEW_BYTES))
        tail = file.read(_FEW_BYTES)
    begins = milliseconds(first[1].decode(errors="replace")) if first else 0
    # A file's own time can be set back, so its last records are asked too.
    times = [milliseconds(time.decode(errors="replace")) for time in _TIME.findall(tail)[-1:]]
    ends = max(position.modified_ns // 1_000_000, begins, *times)
    named = (_VALUE.match(head, at) for key in _SESSION_KEYS if (at := head.find(key)) >= 0)
    sessions = {*_SESSION_IN_PATH.findall(path), *(name[1].decode() for name in named if name)}
    # Old clients kept subagents' records among the main thread's, so the name must agree.
    is_helper = _HELPER in head and os.path.basename(path).startswith("agent-")
    is_timeless = not first and len(head) == position.size
    return Outline(agent, path, ends if is_timeless else begins or None, ends, sessions, is_helper)


def may_be_handed_off(outline: Outline) -> bool:
    """One that a person began on the top tier supervises, whoever else was at work."""
    agent = agents.get(outline.agent)
    if outline.is_helper or not agent.supervises:
        return not outline.is_helper
    head = jsonl.head_of(outline.path, _MANY_BYTES)
    model = _MODEL.search(head)
    is_dear = model and tier(model[1].decode(errors="replace")) == TOP_TIER
    return not is_dear or f'"{agent.headless_launch}"'.encode() in head
