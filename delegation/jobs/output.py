"""Keep what a delegate prints, up to a limit. Its standard output, kept apart, is its message."""

import re
import threading
from contextlib import suppress
from typing import IO

from delegation import agents
from delegation.jobs.records import Job
from delegation.system import files

MAX_KEPT_BYTES = 16 << 20
# Past this it is no work of an agent's, and the run is ended.
MAX_BYTES = 1 << 30

_END_BYTES = 256 << 10
_MAX_IDS = 50
_SESSION_ID = re.compile(
    rb"(?:%s)([\w-]{8,})[^\w-]" % b"|".join(agent.session_prefix for agent in agents.every()),
    re.IGNORECASE,
)


class _Capped:
    """The start goes straight to the file, and of the rest only the end, on closing."""

    def __init__(self, path: str, mode: str) -> None:
        self._path, self._size, self._end = path, 0, b""
        self._add(b"", mode)

    def _add(self, content: bytes, mode: str = "ab") -> None:
        # A full disk must not stop the delegate, which may be writing to another.
        with suppress(OSError), open(self._path, mode, opener=files.open_private) as file:
            file.write(content)

    def write(self, block: bytes) -> None:
        self._size += len(block)
        if self._size <= MAX_KEPT_BYTES:
            self._add(block)
        else:
            self._end = (self._end + block)[-_END_BYTES:]

    def close(self) -> None:
        if self._end:
            self._add(b"\n[delegation: too much output to keep; its end follows]\n" + self._end)


class OutputReader:
    def __init__(self, job: Job, printed: IO[bytes], errors: IO[bytes]) -> None:
        self.size = 0
        # Any agent's, since a wrapper script can hide which one runs.
        self.session_ids: list[str] = []
        self._log, self._message = _Capped(job.output, "ab"), _Capped(job.file("message"), "wb")
        self._turn = threading.Lock()
        pumps = ((printed, [self._log, self._message]), (errors, [self._log]))
        self._threads = [
            threading.Thread(target=self._pump, args=pump, daemon=True) for pump in pumps
        ]
        for thread in self._threads:
            thread.start()

    def _pump(self, pipe: IO[bytes], sinks: list[_Capped]) -> None:
        before = b""
        while block := pipe.read(1 << 16):
            with self._turn:
                self.size += len(block)
                for sink in sinks:
                    sink.write(block)
                if self.size < MAX_KEPT_BYTES:
                    found = (name.decode() for name in _SESSION_ID.findall(before + block))
                    self.session_ids = list(dict.fromkeys((*self.session_ids, *found)))[:_MAX_IDS]
            before = block[-200:]

    def close(self) -> None:
        for thread in self._threads:
            # A server that was spared may hold the pipe for ever.
            thread.join(1)
        with self._turn:
            self._log.close()
            self._message.close()
