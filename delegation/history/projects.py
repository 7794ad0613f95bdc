"""Which repository a working directory belongs to.

Evidence is gathered when a log is read, since the folder may be gone by the time of a query.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from delegation.agents.collector import canonical_remote
from delegation.agents.rows import WorkingFolder
from delegation.counting.paths import is_inside, is_windows
from delegation.phrases import storable
from delegation.system import repository

# How the root is known, weakest first.
GUESSED, LOGGED, ON_DISK = range(3)
# A run's own tree, whose root is the checkout that it stands for.
TREE = 3
NO_PROJECT = "(unknown)"

_WORKTREE = re.compile(r"(.+?)(?:/\.claude/|/\.|[._-]+)worktrees/[^/]+")
_HOME = r"(?:(?:[A-Z]:)?/(?:Users|home)/[^/]+|/root)"
# Tools that keep worktrees away from their repositories, in a folder named for each.
_NAMED_FOR_PROJECT = re.compile(
    rf"(.*/\.codex/worktrees/[^/]+/[^/]+)|((?:.*/conductor/workspaces|{_HOME}/\.worktrees"
    r"|.*(?<!/\.claude)/worktrees)/[^/]+)/[^/]+"
)


class FolderRoot(NamedTuple):
    cwd: str
    root: str
    remote: str
    evidence: int


def find_roots(folder: WorkingFolder) -> set[FolderRoot]:
    cwd, launch_cwd, logged_remote = folder.cwd, folder.launch_cwd, folder.remote
    if found := repository.find(cwd):
        remote = canonical_remote(found.origin_url()) or logged_remote or ""
        folders = (cwd, *found.other_folders())
        root = storable(found.root)
        return {FolderRoot(storable(name), root, remote, ON_DISK) for name in folders}
    worktree = _WORKTREE.match(cwd)
    root = worktree[1] if worktree else launch_cwd if is_inside(cwd, launch_cwd) else cwd
    evidence = GUESSED if logged_remote is None and not worktree else LOGGED
    return {FolderRoot(cwd, root, logged_remote or "", evidence)}


class Projects:
    """Groups folders that share a root or a remote, and gives each group a short, unique name."""

    def __init__(self, places: Iterable[FolderRoot]) -> None:
        self._links: dict[str, str] = {}
        places = list(places)
        self._trees = {place.cwd: place.root for place in places if place.evidence == TREE}
        in_trees = {place.cwd for place in places if self._tree_of(place.cwd)}
        places = [place for place in places if place.cwd not in in_trees]
        known = sorted(places, key=lambda place: (place.evidence, -len(place.root), place))
        strongest = {cwd: (root, evidence) for cwd, root, _, evidence in known}
        repositories = {_key(root): root for _, root, _, evidence in known if evidence > GUESSED}
        on_disk = {root for _, root, _, evidence in known if evidence == ON_DISK}
        self.roots = {
            cwd: root if evidence == ON_DISK else _enclosing(root, repositories, evidence)
            for cwd, (root, evidence) in strongest.items()
        }
        self._follow_git_folders(on_disk)
        self._place_removed_worktrees({cwd for cwd in strongest if strongest[cwd][1] < ON_DISK})
        for cwd in in_trees:
            checkout = self._trees[self._tree_of(cwd)]
            self.roots[cwd] = self.roots.get(checkout, checkout)
        remotes = {(self.roots[cwd], remote) for cwd, _, remote, _ in known if remote}
        for root, remote in remotes:
            self._links[self._group(_key(root))] = self._group("@" + remote)
        members = defaultdict(list)
        for root in sorted({*self.roots.values()}, key=lambda r: (r not in on_disk, len(r), r)):
            members[self._group(_key(root))].append(root)
        names = _unique_names([roots[0] for roots in members.values()])
        self._names = {group: names[roots[0]] for group, roots in members.items()}
        # The remote seen on disk is the present one, so it goes last.
        self.remotes = {self.name(cwd): remote for cwd, _, remote, _ in known if remote}

    def _tree_of(self, path: str) -> str:
        while self._trees and path and path not in self._trees:
            path = path.rpartition("/")[0]
        return path if path in self._trees else ""

    def as_own(self, path: str) -> str:
        """Return a path in a run's tree, as the project has it."""
        tree = self._tree_of(path)
        return self._trees[tree] + path[len(tree) :] if tree else path

    def _follow_git_folders(self, on_disk: set[str]) -> None:
        """Give a worktree that knows only a separate Git folder to the checkout that has it."""
        claimed = {root: self.roots[root] for root in on_disk if self.roots.get(root) in on_disk}
        self.roots = {cwd: claimed.get(root, root) for cwd, root in self.roots.items()}

    def _place_removed_worktrees(self, gone: set[str]) -> None:
        """Give each to the one project of the name that its path holds, or else to that name."""
        matches = {cwd: match for cwd in sorted(gone) if (match := _NAMED_FOR_PROJECT.match(cwd))}
        others = {root for cwd, root in self.roots.items() if cwd not in matches}
        by_name = defaultdict(list)
        for root in others:
            by_name[posixpath.basename(root)].append(root)
        for cwd, match in matches.items():
            folder = match[1] or match[2]
            named, above = by_name[posixpath.basename(folder)], folder.rpartition("/worktrees/")[0]
            # In a project's own `worktrees` folder, the name is a part of a branch's.
            if not named and above in others and not re.fullmatch(_HOME, above):
                self.roots[cwd] = above
                continue
            named += [] if named else [folder]
            self.roots[cwd] = named[0] if len(named) == 1 else folder

    def _group(self, member: str) -> str:
        while self._links.get(member, member) != member:
            member = self._links[member]
        return member

    def name(self, folder: str) -> str:
        """Return the project of a working directory or of a root, or nothing if it is neither."""
        return self._names.get(self._group(_key(self.roots.get(folder, folder))), "")

    def names(self) -> list[str]:
        return sorted(self._names.values())

    def folders(self) -> dict[str, str]:
        return {folder: self.name(folder) for folder in (*self.roots, *self.roots.values())}

    def folders_of(self, project: str) -> list[str]:
        return [folder for folder, name in self.folders().items() if name == project]


def _key(root: str) -> str:
    return root.lower() if is_windows(root) else root


def _enclosing(root: str, repositories: dict[str, str], evidence: int) -> str:
    """Return the nearest known repository above a folder that is gone."""
    folder = root
    while (parent := posixpath.dirname(folder)) != folder:
        if _key(folder) in repositories and (folder != root or evidence == GUESSED):
            return repositories[_key(folder)]
        folder = parent
    return root


def _unique_names(roots: list[str]) -> dict[str, str]:
    """Name each root by its folder, with as many parents as it takes to tell it from the others."""
    names: dict[str, str] = {}
    depth = 1
    while roots:
        by_name = defaultdict(list)
        for root in roots:
            by_name["/".join(root.split("/")[-depth:]) or root].append(root)
        names |= {same[0]: name or NO_PROJECT for name, same in by_name.items() if len(same) == 1}
        roots = [root for root in roots if root not in names]
        depth += 1
    return names
