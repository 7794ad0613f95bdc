"""Make a tree ready to be measured: its files, its dependencies and the card's `setup`."""

import os
import shlex

from delegation.errors import DelegationError
from delegation.scorecard.card import Card
from delegation.scorecard.results import UnmeasurableError
from delegation.scorecard.workspace import Progress, Workspace
from delegation.system import files
from delegation.trees import installing
from delegation.trees.dependencies import Dependencies
from delegation.trees.recorder import CheckoutRecorder
from delegation.trees.scratch import Scratch
from delegation.trees.tree import Tree

_SETUP_SECONDS = 3600


class CleanTrees:
    """The trees in which a base, and any changes to it, are measured."""

    def __init__(self, recorder: CheckoutRecorder, scratch: Scratch, card: Card, base: str) -> None:
        self.recorder, self.scratch, self.card, self.base = recorder, scratch, card, base
        commands = [card.setup, *(item.run for item in card.items)]
        self.dependencies = Dependencies(recorder, card.copy, commands, bool(card.setup))
        # False where the user's history holds answers that whatever runs in a tree must not see.
        self.shares_history = True
        # The tree whose manifests the user's packages may follow, if that is not the base.
        self.installed_for = ""
        # The trees for which other packages than the user's were installed.
        self.with_own_packages: set[str] = set()
        self._ready_mark = os.path.join(scratch.folder, "tree-is-ready")

    def workspace(self, tree: str, side: str, progress: Progress, number: int = 1) -> Workspace:
        """Make one of the measuring trees hold these files. `side` names it in the progress."""
        is_ready = number == 1 and os.path.exists(self._ready_mark)
        if is_ready:
            os.remove(self._ready_mark)
        labelled = progress._replace(tell=lambda what: progress.tell(f"{side}: {what}"))
        return self.prepare(self._measuring_tree(number), tree, labelled, is_ready)

    def get_ready(self) -> None:
        """Put the first tree's dependencies right now, so that its next use need not."""
        if self._measuring_tree(1).check_out(self.base, self.shares_history):
            files.replace(self._ready_mark, b"", durable=False)

    def _measuring_tree(self, number: int) -> Tree:
        return Tree(self.recorder, f"measure-{number}", self.dependencies)

    def prepare(
        self, folder: Tree, tree: str, progress: Progress, is_ready: bool = False
    ) -> Workspace:
        """Check out these files with their dependencies. A failure is the site's `fault`."""
        progress.tell("making a clean tree")
        folder.check_out(tree, self.shares_history, has_dependencies=is_ready)
        variables = folder.environment()
        workspace = Workspace(folder.path, variables, self.scratch, progress, folder.paths)
        if self.card.setup:
            _set_up(workspace, self.card.setup)
        elif tree != self.base:
            self._install(workspace, folder, self.base, tree)
        elif self.installed_for not in ("", tree):
            self._install(workspace, folder, self.installed_for, tree)
            # A base that cannot be measured would excuse anything, so the user's packages serve.
            if workspace.fault:
                folder.check_out(tree, self.shares_history)
                workspace.fault = ""
        return workspace

    def _install(self, workspace: Workspace, folder: Tree, installed_for: str, tree: str) -> None:
        """Install what this tree's manifests ask for, where they differ from another's."""

        def run(place: str, command: str) -> None:
            self.with_own_packages.add(tree)
            workspace.progress.tell("installing dependencies")
            workspace.begin()
            workspace.prepare(f"cd {shlex.quote(folder.at(place))} && {command}", _SETUP_SECONDS)

        try:
            if installing.update(folder, folder.store.changes(installed_for, tree), run):
                self.with_own_packages.add(tree)
        except (UnmeasurableError, DelegationError) as error:
            workspace.fault = f"installing its dependencies failed: {error}"


def _set_up(workspace: Workspace, command: str) -> None:
    workspace.progress.tell("setup")
    workspace.begin()
    try:
        if code := workspace.run(command, _SETUP_SECONDS).code:
            workspace.fault = f"setup failed (exit {code})"
    except UnmeasurableError as error:
        workspace.fault = f"setup failed: {error}"
