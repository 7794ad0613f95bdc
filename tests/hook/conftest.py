import pytest


@pytest.fixture
def low(home):
    """Three days at 10%, with a current snapshot."""
    for days in (1, 2, 3):
        home.work(delegated=30, typed=270, days_ago=days)
    home.supervise()
    home.report()


@pytest.fixture
def armed(home, low):
    from delegation import cli

    assert cli.main(["gate", "arm", "--yes"]) == 0
