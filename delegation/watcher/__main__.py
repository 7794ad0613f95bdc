"""The watcher as a service runs it."""

import sys

from delegation.errors import DelegationError
from delegation.watcher.loop import Watcher

if __name__ == "__main__":
    try:
        Watcher(lambda line: print(line, flush=True)).run()
    except DelegationError as error:
        # Exit 0, or a service manager would start a second one again and again.
        print(error, file=sys.stderr)
