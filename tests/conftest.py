import os
import time

import pytest
from hypothesis import settings

from tests.support import Home

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "PYTEST_CURRENT_TEST")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A throwaway home and a bare environment, so no test can touch a real agent's files."""
    for name in set(os.environ) - set(_KEPT_VARIABLES):
        monkeypatch.delenv(name)
    made = Home(tmp_path.resolve())
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(made.path))
    monkeypatch.setenv("DELEGATION_HOME", str(made.own))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.chdir(made.project)
    if hasattr(time, "tzset"):
        time.tzset()
    yield made
    made.settle()
