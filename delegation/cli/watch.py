"""`watch` and its subcommands."""

import sys

import click

from delegation.cli.common import json_option, print_json, say


@click.group(invoke_without_command=True)
@click.pass_context
def watch(context: click.Context) -> None:
    """Keep the figures current as the logs grow.

    With no subcommand it runs in the foreground. Every command works without it.
    """
    if context.invoked_subcommand:
        return
    from delegation.agents.registry import load_settings
    from delegation.watcher.loop import Watcher

    load_settings()
    if sys.stdout.isatty():
        from delegation.views.live import live_view

        with live_view() as draw:
            Watcher(draw).run()
    else:
        Watcher(say).run()


@watch.command()
def start() -> None:
    """Start the watcher in the background."""
    from delegation.agents.registry import load_settings
    from delegation.watcher import control

    load_settings()
    news = "Started the watcher" if control.start() else "The watcher is already running"
    say(f"{news} (pid {control.status().get('pid')}).")


@watch.command()
def stop() -> None:
    """Stop the watcher."""
    from delegation.watcher import control

    say("Stopped the watcher." if control.stop() else "The watcher is not running.")


@watch.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether the watcher runs. Exits 1 if it does not."""
    from delegation.watcher import control

    now = control.status()
    if as_json:
        print_json({key: value for key, value in now.items() if key != "created"})
    elif now["running"]:
        say(f"The watcher is running (pid {now.get('pid')}, by {now.get('mode')}).")
        say(f"Its log is {control.log_file()}")
    else:
        say("The watcher is not running. `delegation watch start` starts it.")
    sys.exit(0 if now["running"] else 1)


@watch.command()
def install() -> None:
    """Start the watcher at login, through systemd or launchd."""
    from delegation.install import service
    from delegation.watcher import control

    was_running = control.stop()
    by_hand = service.install()
    say(f"Wrote {service.service_file()}")
    if by_hand and was_running:
        control.start()
    say(f"It could not be started from here. Run: {by_hand}" if by_hand else "Started it.")


@watch.command()
def uninstall() -> None:
    """Remove the systemd unit or launchd agent."""
    from delegation.install import service

    say(f"Removed {service.service_file()}" if service.uninstall() else "No service is installed.")
