"""A tree's own Git repository. It has the user's history, and shares no branch or stash with it."""

import os
import shutil

from delegation.system import files
from delegation.trees.git import GitError, run_git, split_paths
from delegation.trees.object_store import NO_CONVERSIONS
from delegation.trees.tree_folder import TreeFolder

_COMMITTER = ("user.name=delegation", "user.email=delegation@localhost")
_BRANCHES = "refs/heads/"


def create(tree: TreeFolder, tree_id: str, shares_history: bool) -> None:
    """Make the repository, on the user's branch and with the tree's files as its latest commit."""
    checkout, store, own = tree.recorder.checkout, tree.store, tree.at(".git")
    options = ("--template=", f"--object-format={store.hash_name}")
    run_git(tree.path, "init", "-q", *options, variables={"GIT_DEFAULT_REF_FORMAT": "files"})
    refs, head = (checkout.refs(), checkout.commit()) if shares_history else ({}, "")
    borrowed = [store.folder, *([checkout.objects] if shares_history else [])]
    _write(f"{own}/objects/info/alternates", "".join(f"{folder}\n" for folder in borrowed))
    files.replace(f"{own}/info/attributes", NO_CONVERSIONS, durable=False)
    for name in ("shallow", "info/exclude"):
        if os.path.exists(theirs := os.path.join(checkout.common_dir, name)):
            shutil.copyfile(theirs, os.path.join(own, name))
    if not head or _git(tree, "rev-parse", f"{head}^{{tree}}").decode().strip() != tree_id:
        # Otherwise `git stash` or `git checkout .` would take the user's uncommitted work away.
        parent = ("-p", head) if head else ()
        commit = ("commit-tree", "--no-gpg-sign", "-m", "Uncommitted work", *parent, tree_id)
        head = _git(tree, *commit).decode().strip()
    if branch := checkout.branch():
        refs[_BRANCHES + branch] = head
    _write(f"{own}/packed-refs", "".join(f"{refs[name]} {name}\n" for name in sorted(refs)))
    _write(f"{own}/HEAD", f"ref: {_BRANCHES}{branch}\n" if branch else f"{head}\n")
    _write(
        tree.state_file("first-commits"),
        "".join(f"{c}\n" for c in dict.fromkeys((head, *refs.values()))),
    )
    # An index that lasts from run to run spares each `git status` from reading every file.
    index = tree.state_file("git-index")
    files.remove(f"{index}.lock")
    store.git("read-tree", "--reset", tree_id, index=index, work=tree.path)
    store.git("update-index", "-q", "--refresh", index=index, work=tree.path)
    shutil.copy2(index, f"{own}/index")


def _write(path: str, text: str) -> None:
    files.replace(path, os.fsencode(text), durable=False)


def _git(tree: TreeFolder, *arguments: str, given: bytes = b"") -> bytes:
    variables = {"GIT_DIR": tree.at(".git")}
    return run_git(tree.path, *arguments, given=given, settings=_COMMITTER, variables=variables)


def tracked_paths(tree: TreeFolder) -> list[str]:
    """List the files that the tree's repository tracks, with any that were added by force."""
    try:
        index = tree.at(".git/index")
        return split_paths(tree.store.git("ls-files", "-z", index=index, work=tree.path))
    except GitError:
        return []


def worktrees(tree: TreeFolder) -> list[str]:
    """List the folders of the worktrees that were added to the tree's repository."""
    records = files.matching(tree.at(".git/worktrees"), ["*"])
    pointers = ((record, os.fsdecode(files.read(f"{record}/gitdir")).strip()) for record in records)
    return [os.path.dirname(os.path.realpath(os.path.join(*pointer))) for pointer in pointers]


def _first_commits(tree: TreeFolder) -> list[str]:
    """List the commits of the branches and tags that the repository began with, HEAD's first."""
    return files.read(tree.state_file("first-commits")).decode().split()


def patch_if_begun_elsewhere(tree: TreeFolder, start: str, now: str) -> bytes | None:
    """Return the work as a patch if it was done on top of another commit than the one it was given.

    To apply such a tree's differences would undo all that the user has done since that commit.
    """
    if not os.path.exists(tree.at(".git/objects/info/alternates")):
        return None
    first = _first_commits(tree)
    if not _git(tree, "rev-list", "-1", "--ignore-missing", first[0], "^HEAD", "--"):
        return None
    given = "".join(f"^{commit}\n" for commit in first).encode()
    listing = ("rev-list", "--boundary", "--ignore-missing", "HEAD", "--stdin", "--")
    new = _git(tree, *listing, given=given).decode().split()
    known = [commit[1:] for commit in new if commit[0] == "-"]
    if not new:
        known = _git(tree, "rev-list", "-1", "--ignore-missing", "HEAD", "--").decode().split()
    origin = known[0] if known else tree.store.write_tree({})

    def differing(other: str) -> set[str]:
        return set(split_paths(_git(tree, "diff-tree", "-r", "-z", "--name-only", origin, other)))

    # After `git commit --amend` or `git reset --soft`, the user's changes are all still there.
    if differing(start) <= differing(now):
        return None
    return _git(tree, "diff-tree", "-p", "--binary", "--no-ext-diff", "--no-textconv", origin, now)


def other_commits(tree: TreeFolder) -> dict[str, bytes]:
    """Return the new commits that HEAD lacks, as patches for `git am`, by what leads to them."""
    if not os.path.exists(tree.at(".git/HEAD")):
        return {}
    first = _first_commits(tree)
    listed = os.fsdecode(_git(tree, "for-each-ref", "--format=%(refname) %(objectname)"))
    tips = dict(line.split(" ") for line in listed.split("\n") if line)
    if tips.pop("refs/stash", ""):
        stashed = _git(tree, "rev-list", "--walk-reflogs", "refs/stash").decode().split()
        tips |= {f"stash {number}": commit for number, commit in enumerate(stashed)}
    for record in files.matching(tree.at(".git/worktrees"), ["*"]):
        if not (head := files.read(f"{record}/HEAD").decode().strip()).startswith("ref:"):
            tips[f"worktree {os.path.basename(record)}"] = head
    known = "".join(f"^{commit}\n" for commit in (*first, "HEAD")).encode()
    plain = ("--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-color", "--root")
    log = ("log", "--format=email", "--reverse", "-m", "-p", "--binary", *plain, "--ignore-missing")
    found = {
        name.replace(_BRANCHES, "branch "): _git(tree, *log, commit, "--stdin", "--", given=known)
        for name, commit in tips.items()
        if commit not in first
    }
    return {name: patch for name, patch in found.items() if patch}
