"""The detached refresh that hooks start."""

import gc

from delegation import faults
from delegation.ingest import background
from delegation.system import files
from delegation.system.lock import Lock


def main() -> None:
    running = Lock(background.refresh_lock(), timeout=0.2)
    if not running.acquire():
        return
    gc.set_threshold(1_000_000)
    try:
        from delegation.ingest.update import refresh

        refresh()
        files.remove(background.refresh_started_file())
    except Exception as error:
        faults.record(faults.REFRESH, error)
    finally:
        running.release()


if __name__ == "__main__":
    main()
