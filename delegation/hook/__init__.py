"""What a supervising client runs. Whatever goes wrong, it exits 0 and the call goes through."""

import gc
import os
import sys


def main(arguments: list[str]) -> None:
    # Imports make many objects and no garbage.
    gc.disable()
    event = arguments[0] if arguments else ""
    try:
        output = _respond(event, arguments[1:])
        while output:
            output = output[os.write(1, output) :]
    except BaseException as error:
        _record(event, error, disables_gate=not event.startswith(("statusline", "score")))
    # Nothing is buffered, and tearing the interpreter down would add a tenth to the run.
    os._exit(0)


def _respond(event: str, options: list[str]) -> bytes:
    if event == "statusline":
        from delegation.hook import statusline

        return statusline.segment().encode() + b"\n"
    from delegation.hook import dialects, quickjson

    try:
        payload = quickjson.loads(sys.stdin.buffer.read())
        if not isinstance(payload, dict):
            raise ValueError("not an object")
    except (ValueError, RecursionError) as error:
        _record(f"{event} input", error, disables_gate=False)
        return b""
    dialect = dialects.named_in(options)
    if event == "measure":
        from delegation.hook.pretool import writes_of

        # For `doctor`: the lines that this process counts in each of several inputs.
        counted = (writes_of(dialect.tool_call(call)) for call in payload["calls"])
        return quickjson.dumps({"lines": [sum(w.lines for w in writes) for writes in counted]})
    if not dialect.is_for_us(event, payload, from_plugin="--plugin" in options):
        return b""
    if event in ("score-mark", "score-stop"):
        from delegation.hook import scoring

        decision = scoring.answer(event, payload)
        return quickjson.dumps(decision) if decision else b""
    if event == "pre-tool":
        from delegation.hook import pretool

        answer = pretool.answer(dialect, payload)
    elif event == "prompt":
        from delegation.hook import prompt

        answer = prompt.answer(dialect, payload)
    elif event == "session-start":
        from delegation.hook import banner

        answer = banner.answer(dialect, payload)
    else:
        return b""
    return quickjson.dumps(dialect.reply(event, answer)) if answer else b""


def _record(where: str, error: BaseException, disables_gate: bool) -> None:
    try:
        from delegation import faults

        faults.record(where, error, disables_gate)
    except BaseException:
        pass
