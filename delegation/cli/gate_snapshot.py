"""For commands that go by what the hooks see."""

import click

from delegation.cache import snapshot
from delegation.cache.snapshot import Snapshot
from delegation.config import paths


def current() -> Snapshot:
    latest = snapshot.load()
    if not latest or not snapshot.is_current(latest):
        from delegation.cli.query_options import updated

        updated().close()
        latest = snapshot.load()
    if not latest:
        message = f"the gate is off: its figures cannot be kept in {paths.cache()}"
        raise click.ClickException(message)
    return latest
