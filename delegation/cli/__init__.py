"""A module for each command, behind one error boundary."""

import io
import os
import sys

from delegation.cache import answers
from delegation.config import paths
from delegation.errors import DelegationError, describe_bug, show_if_debugging
from delegation.phrases import printable

_ASKING = ("report", "savings", "top", "handoffs", "check", "compare", "sql", "export")


def main(arguments: list[str]) -> int:
    """Run a command, and return its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sweep_trees()
        if arguments[:1] == ["report"]:
            answers.replay_or_run(arguments, lambda: _run(arguments))
        else:
            _run(arguments)
    except SystemExit as ending:
        return int(ending.code or 0)
    except BrokenPipeError:
        return 1
    except BaseException as error:
        show_if_debugging(error)
        if type(error).__module__ == "_duckdb" and isinstance(error, Exception):
            from delegation.cache.clearing import drop_derived
            from delegation.history.database import may_be_damage

            if may_be_damage(error):
                drop_derived()
        message, code = _explain(error)
        print(f"delegation: {printable(message)}", file=sys.stderr)
        return code
    return 0


def sweep_trees() -> None:
    """Clear up after any command of ours that was killed, and remove long idle trees."""
    for path in (path for path in _inside(paths.trees()) if path.endswith(".lock")):
        from delegation.system.lock import is_held

        if not is_held(path):
            from delegation.trees.scratch import sweep

            sweep(path)
    if idle := [path for folder in paths.idle_trees() for path in _inside(folder)]:
        from delegation.cache import idle_trees

        idle_trees.remove_old(idle)


def _inside(folder: str) -> list[str]:
    try:
        return [entry.path for entry in os.scandir(folder)]
    except OSError:
        return []


def _run(arguments: list[str]) -> answers.StoredAnswer | None:
    # Before a first scan it would only keep the workers from being forked.
    if arguments[:1] and arguments[0] in _ASKING and os.path.exists(paths.cache("ledger")):
        from delegation.history import engine

        engine.start_in_background()
    # Imported only now, so that a stored answer does not wait for click.
    from delegation.cli import group

    return group.run(arguments)


def _explain(error: BaseException) -> tuple[str, int]:
    # Click and DuckDB each raise an error of their own in place of Ctrl-C.
    if isinstance(error.__cause__ or error, KeyboardInterrupt) or str(error) == "Query interrupted":
        return "stopped; nothing more was done", 130
    if isinstance(error, DelegationError):
        return str(error), error.exit_code
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error), 1
    advice = "Please report it; DELEGATION_DEBUG=1 shows the traceback"
    return f"a fault of ours ({describe_bug(error)}). {advice}", 1
