"""A person at a terminal: start a program there, read its screen and type."""

import re
import time
from contextlib import suppress

import pexpect
import psutil
import pyte

_ROWS, _COLUMNS = 50, 160

# End comes first. Right after a letter, Enter would pass for a line break in pasted text.
_ENTER = "\x1b[F\r"

# Device strings and the newer keyboard modes, which pyte would print or trip over.
_UNKNOWN = re.compile(r"\x1b[P_].*?\x1b\\|\x1b\[(?:[<=>][0-?]*[a-z]|\?[\d;]*[mnu])", re.DOTALL)
_UNFINISHED = re.compile(r"\x1b(?:\[[ -?]*|[P_][^\x1b]*\x1b?)?\Z")


class Terminal:
    """Leaving the `with` block ends the program and all that it started."""

    def __init__(self, argv, cwd, environment):
        self._child = pexpect.spawn(
            str(argv[0]),
            list(map(str, argv[1:])),
            cwd=cwd,
            env={**environment, "TERM": "xterm-256color"},
            dimensions=(_ROWS, _COLUMNS),
            encoding="utf-8",
            codec_errors="replace",
        )
        self._child.delaybeforesend = None
        self._process = psutil.Process(self._child.pid)
        self._screen = pyte.Screen(_COLUMNS, _ROWS)
        # Programs ask where the cursor is, and wait for the answer.
        self._screen.write_process_input = self.press
        self._stream = pyte.Stream(self._screen)
        self._held = ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(psutil.NoSuchProcess):
            for process in (self._process, *self._process.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self._child.close()

    @property
    def screen(self):
        return "\n".join(row.rstrip() for row in self._screen.display).strip("\n")

    def wait_until(self, condition, seconds=90):
        """Keep the screen up to date until the condition gives something, and return that."""
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, f"it never happened:\n{self.screen}"
            assert self._read() or condition(), f"the program ended:\n{self.screen}"
        return result

    def wait_for(self, *texts, seconds=90):
        """Return the first of these texts that shows."""

        def shown():
            screen = self.screen
            return next((text for text in texts if text in screen), None)

        return self.wait_until(shown, seconds)

    def press(self, keys):
        # If the program has just ended, the next wait says so.
        with suppress(OSError):
            self._child.send(keys)

    def press_until(self, keys, condition):
        """Press again each second: programs drop keys that come as a dialog or a menu opens."""
        again = 0

        def has_worked():
            nonlocal again
            if not (worked := condition()) and time.monotonic() > again:
                self.press(keys)
                again = time.monotonic() + 1
            return worked

        self.wait_until(has_worked)

    def answer(self, question, keys):
        self.wait_for(question)
        self.press_until(keys, lambda: question not in self.screen)

    def type(self, text):
        """Type a short text and see it appear."""
        before = self.screen.count(text)
        self.press(text)
        self.wait_until(lambda: self.screen.count(text) > before)

    def enter(self, text):
        self.type(text)
        self.press(_ENTER)

    def quit(self, command):
        """Leave by the program's own command, so that it finishes its logs."""
        self.type(command)
        self.press_until(_ENTER, lambda: not self._child.isalive())

    def _read(self):
        try:
            output = self._held + self._child.read_nonblocking(1 << 16, timeout=0.05)
        except pexpect.TIMEOUT:
            return True
        except pexpect.EOF:
            return False
        cut = found.start() if (found := _UNFINISHED.search(output)) else len(output)
        self._held = output[cut:]
        self._stream.feed(_UNKNOWN.sub("", output[:cut]))
        return True
