"""Errors whose message is written for the user. Any other exception is a bug of ours."""

import os


class DelegationError(Exception):
    exit_code = 1


class UsageError(DelegationError):
    """An argument or a setting is wrong."""

    exit_code = 2


def error_locations(error: BaseException) -> list[str]:
    """Return each `file:line` that the error passed through, innermost last."""
    found = []
    trace = error.__traceback__
    while trace:
        found.append(f"{os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}")
        trace = trace.tb_next
    return found


def describe_bug(error: BaseException) -> str:
    """Name an error by its type and place, since its message could quote a command or code."""
    return f"{type(error).__name__} at {error_locations(error)[-1]}"


def show_if_debugging(error: BaseException) -> None:
    if os.environ.get("DELEGATION_DEBUG", "0") not in ("", "0"):
        import traceback

        traceback.print_exception(error)
