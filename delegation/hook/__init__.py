"""What a supervising client runs. Whatever goes wrong, it exits 0 and the call goes through."""

import gc
import os
import sys


def main(arguments: list[str]) -> None:
    # Imports make many objects and no garbage.
    gc.disable()
    event = arguments[0] if arguments else ""
    try:
        output = _respond(event, "--plugin" in arguments)
        while output:
            output = output[os.write(1, output) :]
    except BaseException as error:
        _record(event, error, disables_gate=event != "statusline")
    # Nothing is buffered, and tearing the interpreter down would add a tenth to the run.
    os._exit(0)


def _respond(event: str, from_plugin: bool) -> bytes:
    if event == "statusline":
        from delegation.hook import statusline

        return statusline.segment().encode() + b"\n"
    from delegation.hook import claude as dialect
    from delegation.hook import quickjson

    try:
        payload = quickjson.loads(sys.stdin.buffer.read())
        if not isinstance(payload, dict):
            raise ValueError("not an object")
    except (ValueError, RecursionError) as error:
        _record(f"{event} input", error, disables_gate=False)
        return b""
    if from_plugin and dialect.is_also_in_settings(event, payload):
        return b""
    if event == "session-start":
        from delegation.hook import banner

        text = banner.text(dialect.folder(payload), dialect.typical_caller())
        return quickjson.dumps(dialect.reply(event, {"for_model": text, "for_user": text}))
    from delegation.hook import pretool

    if event == "measure":
        # For `doctor`: the lines that this process counts in each of several inputs.
        counted = (pretool.writes_of(dialect.tool_call(call)) for call in payload["calls"])
        return quickjson.dumps(
            {"lines": [sum(write.lines for write in writes) for writes in counted]}
        )
    answer = pretool.answer(dialect.tool_call(payload)) if event == "pre-tool" else None
    return quickjson.dumps(dialect.reply(event, answer)) if answer else b""


def _record(where: str, error: BaseException, disables_gate: bool) -> None:
    try:
        from delegation import faults

        faults.record(where, error, disables_gate)
    except BaseException:
        pass
