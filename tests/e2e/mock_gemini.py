"""A loopback stand-in for the Gemini API that makes scripted tool calls, one per request."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class MockGemini(ThreadingHTTPServer):
    def __init__(self, calls):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls = iter(calls)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call = next(self.server.calls, None) if request.get("tools") else None
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Done."}
        body = json.dumps(
            {
                "candidates": [
                    {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
                ],
                "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 50},
            }
        )
        streams = "stream" in self.path
        payload = (f"data: {body}\n\n" if streams else body).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass
