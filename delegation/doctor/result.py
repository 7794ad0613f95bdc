"""The outcome of one of `doctor`'s checks."""

from typing import NamedTuple

PASS, WARN, FAIL = "pass", "warn", "fail"


class Check(NamedTuple):
    name: str
    status: str
    detail: str
    next_step: str = ""
    # Lines for the settings file.
    paste: str = ""
