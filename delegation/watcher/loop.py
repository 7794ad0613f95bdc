"""Wait for a change, refresh, and wait again."""

import gc
import os
import signal
import sys
import time
from collections.abc import Callable

from delegation import agents, faults
from delegation.agents.listing import Listing, newest
from delegation.cache import fingerprint, snapshot
from delegation.cache.snapshot import Snapshot
from delegation.config import paths, settings
from delegation.errors import DelegationError
from delegation.ingest.update import refresh
from delegation.phrases import percent
from delegation.system import files, processes
from delegation.system.lock import Lock
from delegation.watcher import control
from delegation.watcher.events import LogChangeHandler

# Long enough to gather a burst. It is not renewed by further events, so nothing starves.
_BATCH_SECONDS = 0.08
# The look at settings, date and folders, which costs a few stat calls.
_TICK_SECONDS = 1.0
_RESCAN_SECONDS = 45.0
_RETRY_SECONDS = 5.0
_POLLED_LOGS = 16
_MAX_LOG_BYTES = 256 << 10


class Watcher:
    def __init__(self, announce: Callable[[str], None]) -> None:
        self._announce = announce
        self._alarm = LogChangeHandler()
        self._release = fingerprint.package_id()
        self._latest: Snapshot | None = None
        self._targets: set[tuple[str, bool]] = set()
        # macOS sends no event for a log that is held open, so the latest ones are polled too.
        self._recent: dict[str, files.Signature] = {}
        self._said = ""
        self._stopping = False
        self._next_rescan = self._vouched = 0.0
        self._rescan_seconds = _RESCAN_SECONDS

    def run(self) -> None:
        """Return when told to stop. After an upgrade, start again as the new version."""
        only_one = Lock(paths.watcher_lock(), timeout=0.5)
        if not only_one.acquire():
            raise DelegationError("a watcher is already running; `delegation watch stop` ends it")
        # Unlike the other commands, this one lives long enough for garbage to matter.
        gc.set_threshold(5000)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._stop)
        try:
            self._write_status()
            self._say("watching for changes")
            self._loop()
        except KeyboardInterrupt:
            self._say("stopped")
            return
        finally:
            self._alarm.close()
            files.remove(control.status_file())
            only_one.release()
        self._say("the package changed; starting again")
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])

    def _stop(self, *_: object) -> None:
        # A library may turn the exception into one of its own, so the loop checks the flag too.
        self._stopping = True
        raise KeyboardInterrupt

    def _loop(self) -> None:
        while not self._was_upgraded():
            if self._is_due():
                self._alarm.layout_changed = True
                self._alarm.rung.set()
            if any(files.signature(path) != seen for path, seen in self._recent.items()):
                self._alarm.rung.set()
            if self._alarm.rung.is_set():
                time.sleep(_BATCH_SECONDS)
                self._alarm.rung.clear()
                self._refresh()
            if self._stopping:
                raise KeyboardInterrupt
            self._vouch()
            polled = self._alarm.refusal
            # What changed before a new watch began raised no event, so look once more.
            if self._alarm.watch(self._targets):
                self._alarm.layout_changed = True
                self._alarm.rung.set()
            if self._alarm.refusal != polled:
                self._say(f"cannot watch the folders ({self._alarm.refusal}); polling instead")
                self._write_status()
            self._alarm.rung.wait(_TICK_SECONDS / 2 if self._alarm.refusal else _TICK_SECONDS)

    def _vouch(self) -> None:
        if self._latest and abs(time.time() - self._vouched) > snapshot.WATCHED_SECONDS / 2:
            snapshot.mark_as_watched(self._latest)
            self._vouched = time.time()

    def _was_upgraded(self) -> bool:
        if fingerprint.package_id() == self._release:
            return False
        # An installer replaces files one by one, and may be removing the package for good.
        time.sleep(2)
        return os.path.exists(__file__)

    def _is_due(self) -> bool:
        # Wall time, which also runs while the machine sleeps.
        if not 0 < self._next_rescan - time.time() <= self._rescan_seconds:
            return True
        if hasattr(time, "tzset"):
            time.tzset()
        latest = self._latest
        return latest is not None and (
            bool(self._alarm.refusal)
            or not fingerprint.same_setup(latest["fingerprint"])
            or latest["jobs"] != snapshot.jobs_signature()
            or not os.path.exists(snapshot.path())
        )

    def _refresh(self) -> None:
        try:
            # Before any listing, so that what it misses shows at the next tick.
            self._recent = {path: files.signature(path) for path in self._recent}
            refresh(for_watcher=True, listed=self._aim() if self._alarm.layout_changed else None)
            self._latest = snapshot.load()
            self._next_rescan = time.time() + self._rescan_seconds
        except Exception as error:
            if self._stopping:
                return
            message = f"cannot refresh: {faults.describe(error)}"
            if message != self._said:
                faults.record(faults.REFRESH, error)
            self._say(message)
            snapshot.mark_as_watched(None)
            self._latest, self._next_rescan = None, time.time() + _RETRY_SECONDS
            return
        if self._latest:
            now = self._latest["figures"]["overall"]
            self._say(
                f"delegation rate {percent(now['rate'])}: {now['delegate_lines']:,} lines "
                f"delegated, {now['supervisor_lines']:,} typed by the supervisor"
            )

    def _aim(self) -> Listing:
        self._alarm.layout_changed = False
        began = time.process_time()
        listing = Listing(agents.roots(settings.load()["logs"]))
        # However many logs there are, rescanning them takes a two-thousandth of a core.
        self._rescan_seconds = max(_RESCAN_SECONDS, 2000 * (time.process_time() - began))
        # A link raises no events for its target, so it is the resolved folders that are watched.
        self._targets = listing.folders | {(folder, True) for folder in listing.linked_folders}
        polled = newest(listing.logs.values(), _POLLED_LOGS)
        self._recent = {log.path: self._recent.get(log.path, ()) for log in polled}
        suffixes = {suffix for root in listing.roots for suffix in root["suffixes"]}
        self._alarm.suffixes = (*suffixes, "-wal")
        return listing

    def _write_status(self) -> None:
        me = processes.identify(os.getpid())
        mode = "polling" if self._alarm.refusal else "events"
        control.write_status(control.WatcherProcess(me.pid, me.created, time.time(), mode))

    def _say(self, message: str) -> None:
        if message == self._said:
            return
        self._said = message
        line = f"{time.strftime('%Y-%m-%d %H:%M:%S')} {message}"
        self._announce(line)
        try:
            files.append_capped(paths.watcher_log(), line.encode(errors="replace"), _MAX_LOG_BYTES)
        except OSError:
            pass
