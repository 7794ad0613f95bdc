"""The `watch` command."""

import sys

import click

from delegation.cli.output import json_option, print_json, say
from delegation.config import paths, settings
from delegation.install import service
from delegation.watcher import control


@click.group(invoke_without_command=True)
@click.pass_context
def watch(context: click.Context) -> None:
    """Keep the figures current as the logs grow.

    With no subcommand it runs in the foreground. Every command works without it.
    """
    if context.invoked_subcommand:
        return
    from delegation.watcher.loop import Watcher

    settings.load()
    if sys.stdout.isatty():
        from delegation.views.live import live_view

        with live_view() as draw:
            Watcher(draw).run()
    else:
        Watcher(say).run()


@watch.command()
def start() -> None:
    """Start the watcher in the background."""
    settings.load()
    news = "Started the watcher" if control.start() else "The watcher is already running"
    say(f"{news} (pid {(control.status() or control.WatcherProcess()).pid}).")


@watch.command()
def stop() -> None:
    """Stop the watcher."""
    say("Stopped the watcher." if control.stop() else "The watcher is not running.")


@watch.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether the watcher runs. Exits 1 if it does not."""
    now = control.status()
    if as_json:
        known = {"pid": now.pid, "started": now.started, "mode": now.mode} if now else {}
        print_json({"running": now is not None, **known})
    elif now:
        say(f"The watcher is running (pid {now.pid}, by {now.mode}).")
        say(f"Its log is {paths.watcher_log()}")
    else:
        say("The watcher is not running. `delegation watch start` starts it.")
    sys.exit(0 if now else 1)


@watch.command()
def install() -> None:
    """Start the watcher at login, through systemd or launchd."""
    was_running = control.stop()
    by_hand = service.install()
    say(f"Wrote {service.service_file()}")
    if by_hand and was_running:
        control.start()
    say(f"It could not be started from here. Run: {by_hand}" if by_hand else "Started it.")


@watch.command()
def uninstall() -> None:
    """Remove the systemd unit or launchd agent."""
    say(f"Removed {service.service_file()}" if service.uninstall() else "No service is installed.")
