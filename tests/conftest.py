import os
import signal
import sys
import time

import pytest
from hypothesis import settings

from tests.repository import CART, CART_CARD, Repository
from tests.support import Home

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A shell ignores it for what it starts in the background, and our processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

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
    monkeypatch.setenv("CLAUDE_CODE_MANAGED_SETTINGS_PATH", str(made.path / "managed"))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.chdir(made.project)
    if hasattr(time, "tzset"):
        time.tzset()
    yield made
    made.settle()


@pytest.fixture
def repository(home, monkeypatch):
    # The pytest of a card would otherwise load all of our own plugins each time.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return Repository(home)


@pytest.fixture
def cart(repository):
    """It has a bug, a test that shows it, a test that passes, and a card."""
    repository.commit({**CART, "scorecard.toml": CART_CARD})
    return repository


@pytest.fixture
def stand_in(home, monkeypatch):
    """A `codex` first on PATH that only notes its folder, its arguments and its input."""
    (folder := home.path / "stand-ins").mkdir()
    program = folder / "codex"
    program.write_text(f'#!/bin/sh\n(pwd; echo "$@"; cat) > {folder}/heard\n')
    program.chmod(0o755)
    scripts = os.path.dirname(sys.executable)
    monkeypatch.setenv("PATH", os.pathsep.join((str(folder), scripts, os.defpath)))
    return program
