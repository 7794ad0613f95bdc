"""A loopback mock of the OpenAI Responses streaming API that replays scripted tool calls.

A prompt picks its script with a marker such as ``[script:edit]``; the last marker in the
conversation wins, so resumed, forked and spawned threads can each have their own. Every request
gets the script's next item. When the script is used up the reply is a plain "Done." message.

Standalone:  python3 mock_responses.py scripts.json [port]     ({"name": [item, ...]})
"""

import json
import re
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Observer = Callable[[str, Json, Json, Json], None]  # script name, request, reply item, usage

_MARKER = re.compile(r"\[script:([\w.-]+)\]")


def function_call(call_id: str, name: str, arguments: Json, namespace: str | None = None) -> Json:
    item = {
        "type": "function_call",
        "call_id": call_id,
        "name": name,
        "arguments": json.dumps(arguments),
    }
    return item if namespace is None else {**item, "namespace": namespace}


def custom_tool_call(call_id: str, name: str, text: str) -> Json:
    return {
        "type": "custom_tool_call",
        "status": "completed",
        "call_id": call_id,
        "name": name,
        "input": text,
    }


def local_shell_call(call_id: str, argv: list[str]) -> Json:
    action = {"type": "exec", "command": argv}
    return {"type": "local_shell_call", "status": "completed", "call_id": call_id, "action": action}


def message(text: str) -> Json:
    return {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
    }


def script_name(request: Json) -> str:
    """The last marker in what was said to the model; tool calls and their outputs do not count."""
    said = [item for item in request.get("input", []) if "_call" not in item.get("type", "")]
    names = _MARKER.findall(json.dumps(said))
    return names[-1] if names else ""


def usage(serial: int) -> Json:
    """Token counts that differ on every reply, so that a repeated record can be recognised."""
    return {
        "input_tokens": 1000 + serial,
        "input_tokens_details": {"cached_tokens": 400},
        "output_tokens": 100 + serial,
        "output_tokens_details": {"reasoning_tokens": 30},
        "total_tokens": 1100 + 2 * serial,
    }


class MockResponses(ThreadingHTTPServer):
    """Listens on 127.0.0.1 only. As a context manager it serves from a background thread."""

    def __init__(self, port: int = 0, observer: Observer | None = None) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self._scripts: dict[str, deque[Json]] = {}
        self._observer = observer
        self._lock = threading.Lock()
        self._serial = 0

    @property
    def base_url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/v1"

    def load(self, scripts: Mapping[str, Iterable[Json]]) -> None:
        with self._lock:
            self._scripts.update({name: deque(items) for name, items in scripts.items()})

    def events(self, request: Json) -> list[Json]:
        with self._lock:
            self._serial += 1
            # The client's side requests, such as for a title, ask for a set form of answer.
            name = "" if (request.get("text") or {}).get("format") else script_name(request)
            pending = self._scripts.get(name)
            item = pending.popleft() if pending else message("Done.")
            # An item can depend on what the model has heard.
            item = item(request) if callable(item) else item
            response_id, tokens = f"resp_{self._serial}", usage(self._serial)
            if self._observer is not None:
                self._observer(name, request, item, tokens)
        return [
            {"type": "response.created", "response": {"id": response_id}},
            {"type": "response.output_item.done", "output_index": 0, "item": item},
            {"type": "response.completed", "response": {"id": response_id, "usage": tokens}},
        ]

    def __enter__(self) -> MockResponses:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: MockResponses

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.path.endswith("/responses"):
            self.send_error(404)
            return
        events = self.server.events(json.loads(raw))
        body = "".join(
            f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events
        ).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Stay quiet."""


if __name__ == "__main__":
    server = MockResponses(int(sys.argv[2]) if len(sys.argv) > 2 else 0)
    server.load(json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")))
    print(server.base_url, flush=True)
    server.serve_forever()
