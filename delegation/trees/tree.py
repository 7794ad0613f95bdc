"""A private copy of the project, which is kept between runs and updated by what has changed."""

import os
import time
import zlib
from collections.abc import Collection, Mapping

from delegation.system import files
from delegation.trees import generated, git, pythons, tree_repository
from delegation.trees.dependencies import OUTSIDE, Dependencies
from delegation.trees.git import GitError
from delegation.trees.mirror import Mirror
from delegation.trees.object_store import LINK, Entry
from delegation.trees.path_map import PathMap
from delegation.trees.recorder import CheckoutRecorder
from delegation.trees.tree_folder import TreeFolder

_GUARD = os.path.join(os.path.dirname(__file__), "guard")
_PATH_VARIABLES = ("PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT")


class Tree(TreeFolder):
    def __init__(self, recorder: CheckoutRecorder, name: str, dependencies: Dependencies) -> None:
        super().__init__(recorder, name)
        self.dependencies = dependencies
        # The place of each folder's copy.
        self.copies = {o.path: self.at(place) for place, o in dependencies.originals.items()}
        self.copies[recorder.checkout.root] = self.path
        self.paths = PathMap(self.copies)

    def check_out(self, tree: str, shares_history: bool, has_dependencies: bool = False) -> bool:
        """Make it hold exactly this tree's files, and the dependencies as the user has them.

        Returns whether those dependencies would also serve other files. If so, and nothing has run
        in the tree since, the next call can be told that it `has_dependencies`.
        """
        try:
            return self._update(tree, shares_history, has_dependencies)
        except OSError, GitError:
            # What ran here last may have left it in any state, such as with a read-only folder.
            files.remove_paths([os.path.dirname(self.state_file(""))])
            self.index.forget()
            return self._update(tree, shares_history, has_dependencies=False)

    def _update(self, tree: str, shares_history: bool, has_dependencies: bool) -> bool:
        if os.path.islink(self.path) or not os.path.isdir(self.path):
            files.remove(self.path)
            files.make_folder(self.path)
        wanted, originals = self.store.entries(tree), self.dependencies.originals
        present, unknown = self.split(wanted, originals)
        unwanted = [path for path in unknown if not self._is_kept_cache(path, wanted)]
        files.remove_paths([*map(self.at, unwanted), *self.beside()])
        now = self.index.read(present)
        self._write({path: entry for path, entry in wanted.items() if now.get(path) != entry})
        has_dependencies = has_dependencies or self._update_dependencies(wanted)
        tree_repository.create(self, tree, shares_history)
        return has_dependencies

    def _is_kept_cache(self, path: str, wanted: Mapping[str, Entry]) -> bool:
        is_folder = os.path.isdir(self.at(path)) and not os.path.islink(self.at(path))
        return is_folder and path not in wanted and generated.is_cache(self.at(path))

    def _write(self, entries: Mapping[str, Entry]) -> None:
        if not entries:
            return
        self.store.write_files(entries, self.path)
        # Python and some makes tell time in whole seconds, and must see that these have changed.
        clock = self.state_file("last-write")
        last = files.read_cached(clock) or 0
        stamp = max(time.time(), int(last) + 1)
        files.write_cached(clock, stamp)
        for path, entry in entries.items():
            if entry.mode == LINK and os.path.islink(self.at(path)):
                self._redirect_link(self.at(path))
            elif last:
                os.utime(self.at(path), (stamp, stamp))
        self.index.note_written(entries)

    def _redirect_link(self, link: str) -> None:
        """Make a link that leads into the checkout lead into the tree."""
        if (moved := self.paths.path(text := os.readlink(link))) != text:
            os.remove(link)
            os.symlink(moved, link)

    def _update_dependencies(self, tracked: Collection[str]) -> bool:
        has_every_link = True
        outside = files.matching(self.at(OUTSIDE), ["*"])
        files.remove_paths([folder for folder in outside if folder not in self.copies.values()])
        for place, original in self.dependencies.originals.items():
            state = self.state_file(f"mirror-{zlib.crc32(os.fsencode(original.path + place)):08x}")
            inside = [path[len(place) :] for path in tracked if f"{path}/".startswith(f"{place}/")]
            has_every_link &= Mirror(original, self.at(place), state, self.paths).update(inside)
        return has_every_link

    def environment(self) -> dict[str, str]:
        """Return the variables under which programs use the tree's own code and dependencies."""
        variables = git.environment() | self.dependencies.variables()
        for name in _PATH_VARIABLES & variables.keys():
            folders = variables[name].split(os.pathsep)
            variables[name] = os.pathsep.join(map(self.paths.existing_path, folders))
        if self.dependencies.active:
            active = self.at(self.dependencies.active)
            search = variables.get("PATH", os.defpath)
            scripts = os.path.join(active, pythons.SCRIPTS)
            if scripts not in search.split(os.pathsep):
                variables["PATH"] = os.pathsep.join((scripts, search))
            if self.dependencies.is_activated:
                variables["VIRTUAL_ENV"] = active
        return variables | {
            "PWD": self.path,
            "PYTHONPATH": os.pathsep.join(filter(None, (_GUARD, variables.get("PYTHONPATH")))),
            "DELEGATION_CHECKOUT": self.recorder.checkout.root,
            "DELEGATION_TREE": self.path,
        }
