"""What one update read, and what it could not."""

from msgspec import Struct
from msgspec.structs import replace

from delegation.derived.manifest import LostCalls
from delegation.phrases import plural

_MAX_NOTES = 5


class BadFile(Struct):
    path: str
    bad_lines: int


class Unreadable(Struct):
    path: str
    reason: str


class ScanSummary(Struct, omit_defaults=True):
    files: int
    hits: int
    appended: int
    misses: int
    bytes_read: int
    bad_lines: int
    bad_files: list[BadFile]
    unreadable: list[Unreadable]
    folders: list[str]
    faults: list[LostCalls] = []
    # Which days may be short after damage, until the user has seen that.
    loss: str = ""

    def with_nothing_new(self) -> ScanSummary:
        """Return what the next update would say if no log changed."""
        return replace(self, hits=self.files, appended=0, misses=0, bytes_read=0)

    def notes(self) -> list[str]:
        notes = [f"{self.loss}; see `delegation history`"] if self.loss else []
        notes += [f"cannot read {log.path}: {log.reason}" for log in self.unreadable]
        for log in self.bad_files[:_MAX_NOTES]:
            notes.append(f"skipped {plural(log.bad_lines, 'bad line')} in {log.path}")
        for fault in self.faults[:_MAX_NOTES]:
            lost = f"{plural(fault.calls, 'call')} in {fault.path}"
            notes.append(f"a fault of ours ({fault.what}) cost {lost}; please report it")
        return notes
