"""What Claude Code runs. Whatever goes wrong here, it exits 0 and the call goes through."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Payload = dict[str, Any]
    Reply = dict[str, Any]


def main(arguments: list[str]) -> None:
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
    from delegation.hook import quickjson

    try:
        payload = quickjson.loads(sys.stdin.buffer.read())
        if not isinstance(payload, dict):
            raise ValueError("not an object")
    except (ValueError, RecursionError) as error:
        _record(f"{event} input", error, disables_gate=False)
        return b""
    if from_plugin and _is_also_in_settings(event, payload):
        return b""
    reply: Reply | None
    if event == "session-start":
        from delegation.hook import banner

        reply = banner.reply(payload)
    else:
        from delegation.hook import pretool

        reply = {"pre-tool": pretool.reply, "measure": pretool.measurements}[event](payload)
    return quickjson.dumps(reply) + b"\n" if reply else b""


def _is_also_in_settings(event: str, payload: Payload) -> bool:
    from delegation.config import paths
    from delegation.system import files

    project = os.environ.get("CLAUDE_PROJECT_DIR") or text(payload, "cwd")
    ours = f"delegation.hook {event}".encode()
    for path in (paths.claude_settings(), paths.claude_settings(project)):
        before, found, _ = files.read(path).partition(ours)
        # An entry whose Python is gone does nothing, so the plugin must not give way to it.
        if found and os.path.exists(before.rsplit(b"'", 2)[-2:][0]):
            return True
    return False


def text(payload: Payload, key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def _record(where: str, error: BaseException, disables_gate: bool) -> None:
    try:
        from delegation import faults

        faults.record(where, error, disables_gate)
    except BaseException:
        pass
