"""Wake the watcher when a log changes."""

import os
import threading
from collections.abc import Iterable

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

# Our own reading raises open and close events, so only changes are asked for.
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]
# A folder and whether its subfolders are watched too.
Target = tuple[str, bool]


class LogChangeHandler(events.FileSystemEventHandler):
    def __init__(self) -> None:
        self.rung = threading.Event()
        self.suffixes: tuple[str, ...] = ()
        # Whether folders or links came or went, so that what is watched may have to change.
        self.layout_changed = True
        # Why the system will not report events, once it has refused.
        self.refusal = ""
        self._observer: BaseObserver | None = None
        self._watched: dict[Target, int] = {}

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        names = (os.fsdecode(event.src_path), os.fsdecode(event.dest_path))
        is_log = any(name.endswith(self.suffixes) for name in names)
        if event.is_directory or os.path.islink(names[1] or names[0]):
            self.layout_changed = True
        if is_log or self.layout_changed:
            self.rung.set()

    def watch(self, targets: Iterable[Target]) -> bool:
        """Watch those of the folders that exist. True if that is a change."""
        # With the inode, a folder that was replaced shows as another.
        wanted = {target: inode for target in targets if (inode := _inode(target[0]))}
        alive = self._observer and all(emitter.is_alive() for emitter in self._observer.emitters)
        if self.refusal or (wanted == self._watched and alive):
            return False
        self.close()
        self._watched, self._observer = wanted, Observer()
        try:
            self._observer.start()
            for folder, recursive in wanted:
                self._observer.schedule(self, folder, recursive=recursive, event_filter=_CHANGES)
        except FileNotFoundError:
            self._watched = {}
        except OSError as error:
            self.refusal = error.strerror or str(error)
            self.close()
        return True

    def close(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer = None


def _inode(folder: str) -> int:
    try:
        return os.stat(folder).st_ino or 1
    except OSError:
        return 0
