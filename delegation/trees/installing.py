"""Give a tree the dependencies that its own manifests ask for, where those are not the user's."""

from delegation.trees import node_packages, python_packages
from delegation.trees.object_store import Change
from delegation.trees.python_packages import Run
from delegation.trees.tree import Tree


def update(tree: Tree, changes: list[Change], run: Run) -> bool:
    """Run the project's package managers for any changed manifest. Returns whether one was.

    Cargo and Go read their manifests at each build, and need nothing here.
    """
    installs = node_packages.installs(tree, changes)
    for folder, command in installs.items():
        run(folder, command)
    return bool(python_packages.update(tree, changes, run) or installs)
