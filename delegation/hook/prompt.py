"""Speak before the code is written: a denial comes after its tokens are spent."""

import time
import zlib

from delegation.config import paths
from delegation.hook import low_rate
from delegation.hook.dialect import Dialect, HookReply, Payload, folder, text_field
from delegation.system import files

_INTERVAL_SECONDS = 1800


def answer(dialect: Dialect, payload: Payload) -> HookReply:
    latest = low_rate.if_rate_may_be_low()
    if not latest:
        return {}
    session, now = zlib.crc32(ascii(text_field(payload, "session_id")).encode()), time.time()
    told: dict[int, float] = files.read_cached(paths.cache("nudged")) or {}
    told = {key: at for key, at in told.items() if abs(now - at) < _INTERVAL_SECONDS}
    if session in told:
        return {}
    from delegation.gate import advice, state
    from delegation.gate.status import LARGE_CALL, Gate
    from delegation.gate.verdict import SILENT

    gate = Gate(latest, state.load(), folder(payload), dialect.caller(payload))
    if gate.decide(LARGE_CALL, is_current=False)[0] == SILENT or not gate.advice.text:
        return {}
    # A line that cannot be noted would come with every prompt.
    is_noted = files.write_cached(paths.cache("nudged"), {**told, session: now})
    return {"for_model": advice.prompt_reminder(gate)} if is_noted else {}
