"""A clean tree has all that it needs, and tests its own code."""

import json
import os
import subprocess
import sys
import sysconfig

import pytest

from delegation.trees.mirror import Mirror, Original
from delegation.trees.path_map import PathMap
from tests.repository import Repository, card, number
from tests.support import every_byte, git, posix_only

pytestmark = posix_only


def values(repository, *options):
    item = repository.item("--against", "HEAD", *options)
    return item["before"]["value"], item["value"]


PYPROJECT = """
[build-system]
requires = ["{0}"]
build-backend = "{1}"
[project]
name = "shop"
version = "1"
"""


@pytest.mark.parametrize(
    ("backend", "folder", "place"),
    [
        (("hatchling", "hatchling.build"), "src/shop", ".venv"),
        (("setuptools", "setuptools.build_meta"), "shop", "../elsewhere"),
    ],
)
def test_an_editable_install(repository, home, backend, folder, place):
    code = f"{folder}/__init__.py"
    repository.commit(
        {
            "pyproject.toml": PYPROJECT.format(*backend),
            code: "RATE = 1\n",
            "tests/test_rate.py": "import shop\ndef test_rate():\n    assert shop.RATE == 3\n",
            ".gitignore": ".venv\n*.egg-info\n__pycache__\n",
        }
    )
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", place], check=True)
    python = f"{place}/bin/python" if place == ".venv" else os.path.abspath(f"{place}/bin/python")
    # It borrows pip, pytest and the backends from our own environment, so nothing is fetched.
    (packages,) = (repository.root / place).glob("lib/*/site-packages")
    (packages / "ours.pth").write_text(sysconfig.get_path("purelib"))
    install = [
        python,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-build-isolation",
        "--no-index",
        "-e",
        ".",
    ]
    subprocess.run(install, check=True, capture_output=True)
    rate = number(
        run=f"cd tests; $OLDPWD/{python} -c 'import shop; print(shop.RATE)'".replace(
            "$OLDPWD//", "/"
        ),
        max=9,
    )
    tests = {"id": "tests", "run": f"{python} -P -m pytest -q -p no:cacheprovider"}
    repository.put({code: "RATE = 2\n", "scorecard.toml": card(rate, tests, protect=["tests"])})
    assert values(repository, "--only", "size") == (1, 2)
    repository.delegate(f"grep -q 2 {code}; echo 'RATE = 3' > {code}", "--goal", "tests")
    repository.delegate(f"rm {code}; touch other", "--verify", code=1)
    before = every_byte(repository.root / place)
    repository.delegate(" ".join(install), "--worktree")
    assert every_byte(repository.root / place) == before


def test_an_npm_workspace(repository, home):
    def manifest(name, **more):
        return json.dumps({"name": name, "version": "1.0.0", **more})

    plugin = Repository(home, home.path / "plugin")
    plugin.put(
        {
            "package.json": manifest("plugin", peerDependencies={"@shop/lib": "*"}),
            "index.js": "module.exports = require('@shop/lib') * 10",
        }
    )
    npm = ["npm", "--offline", "--no-audit", "--no-fund"]
    subprocess.run([*npm, "pack"], cwd=plugin.root, check=True, capture_output=True)
    needs = {"@shop/lib": "*", "plugin": f"file:{plugin.root}/plugin-1.0.0.tgz"}
    code = "packages/lib/index.js"
    repository.put(
        {
            "package.json": manifest("shop", workspaces=["packages/*"]),
            "packages/lib/package.json": manifest("@shop/lib"),
            code: "module.exports = 1",
            "packages/app/package.json": manifest(
                "app", dependencies=needs, scripts={"test": "node ."}
            ),
            "packages/app/index.js": "console.log(require('@shop/lib') + require('plugin'))",
            ".gitignore": "node_modules/\n",
            "scorecard.toml": card(number(run="npm test -s -w app", min=30)),
        }
    )
    subprocess.run([*npm, "install"], check=True, capture_output=True)
    repository.commit()
    repository.put({code: "module.exports = 2"})
    assert values(repository) == (11, 22)
    repository.delegate(f"grep -q 2 {code}; echo 'module.exports = 3' > {code}", "--goal", "size")
    assert repository.git("status", "-s") == f" M {code}\n"


def test_a_submodule(repository, home):
    inner = Repository(home, home.path / "inner")
    inner.commit({"size": "1\n"})
    git(repository.root, "-c", "protocol.file.allow=always", "submodule", "add", inner.root, "lib")
    repository.commit({"scorecard.toml": card(number(run="cat lib/size", max=9))})
    repository.put({"lib/size": "2\n"})
    inside = repository.inside_git()
    assert values(repository) == (1, 2)
    repository.delegate("echo 3 >> lib/size", "--verify")
    assert repository.read("lib/size") == "2\n3\n"
    assert repository.inside_git() == inside


def test_large_file_storage(repository):
    git(repository.root, "lfs", "install", "--local")
    git(repository.root, "lfs", "track", "*.bin")
    repository.commit(
        {"size.bin": "1\n", "scorecard.toml": card(number(run="cat size.bin", max=9))}
    )
    repository.put({"size.bin": "2\n"})
    assert values(repository) == (1, 2)
    repository.delegate("echo 3 >> size.bin", "--verify")
    assert repository.read("size.bin") == "2\n3\n"


def test_copied_files_and_setup(repository, home):
    text = card(number(run="cat built", max=99), copy=[".env"], setup="cat .env size > built")
    repository.commit({".gitignore": ".env\n", "size": "1", "scorecard.toml": text})
    assert ".env is not there" in home.run("score", "--against", "HEAD", code=2).stderr
    repository.put({".env": "4", "size": "2"})
    assert values(repository) == (41, 42)
    repository.delegate("printf 3 > size; echo 0 > .env", "--verify")
    assert repository.git("status", "-s") == " M size\n"
    assert repository.read(".env") == "4"


def test_a_linked_worktree_and_gits_own_variables(repository, home, monkeypatch):
    run = "git log --oneline | wc -l; git stash -q; git branch -q stray; cat size"
    repository.commit({"size": "1", "scorecard.toml": card(number(run=run, max=9))})
    git(repository.root, "worktree", "add", linked := home.path / "linked")
    (linked / "size").write_text("2")
    monkeypatch.chdir(linked)
    # As in a pre-push hook.
    monkeypatch.setenv("GIT_DIR", str(repository.root / ".git/worktrees/linked"))
    inside = repository.inside_git()
    assert values(repository) == (1, 2)
    assert repository.inside_git() == inside


def test_a_tree_is_used_again_with_its_caches_and_nothing_else(repository, home):
    repository.commit({"a": "1\n", "same": "", ".gitignore": "target/\n*.tmp\n"})
    note = f"(pwd; ls -i same; ls -A) >> {home.path}/seen"
    litter = "mkdir target new; touch target/CACHEDIR.TAG x.tmp new/f; echo 2 > a; git tag stray"
    repository.delegate(f"{note}; {litter}", "--worktree", "--no-apply")
    first = (home.path / "seen").read_text()
    (home.path / "seen").unlink()
    repository.delegate(f"{note}; grep 1 a; test -z $(git tag)$(git status -s)", "--worktree")
    assert (home.path / "seen").read_text() == first + "target\n"


def test_python_never_runs_the_other_sides_compiled_code(repository):
    item = number(run=f"{sys.executable} -c 'import size; print(size.N)'", max=9)
    repository.commit({"size.py": "N = 1", "scorecard.toml": card(item)})
    for size in range(2, 5):
        repository.put({"size.py": f"N = {size}"})
        assert values(repository) == (1, size)


def test_idle_trees_are_a_bounded_cache(repository, home):
    repository.commit({"big": "x" * 500_000, "scorecard.toml": card(number(run="echo 1", max=9))})
    values(repository)
    assert home.json("cache")["tree_bytes"] > 1_000_000
    for command in (["cache", "clear"], ["forget", "--all", "--yes"]):
        values(repository)
        home.run(*command)
        assert home.json("cache")["tree_sets"] == 0
    home.configure("[trees]\nmax_gb = 0.001")
    values(repository)
    assert home.json("cache")["tree_sets"] == 0
    home.configure("")
    values(repository)
    (idle,) = (home.cache / "trees").iterdir()
    os.utime(idle, (0, 0))
    home.run("config")
    assert not idle.exists()
    values(repository)
    home.run("uninstall", "--purge", "--yes")
    assert os.listdir(home.own) == ["config.toml"]


def test_trees_survive_a_cleaner_that_deleted_stored_files(repository, home):
    repository.commit({"size": "1", "other": "x", "scorecard.toml": card(number(max=9))})
    values(repository)
    for stored in home.cache.glob("trees/*/objects/??/*"):
        stored.unlink()
    assert values(repository) == (1, 1)


def test_a_tree_that_was_left_in_a_bad_state_is_made_afresh(repository, home):
    repository.commit({"size": "1", "scorecard.toml": card(number(max=9))})
    values(repository)
    (index,) = home.cache.glob("trees/*/measure-1/git-index")
    index.unlink()
    index.mkdir()
    assert values(repository) == (1, 1)


def test_a_repository_with_sha256(home):
    git(home.project, "init", "-b", "main", "--object-format=sha256")
    (repository := Repository(home)).commit({"size": "1", "scorecard.toml": card(number(max=9))})
    job = repository.delegate("printf 2 > size", "--verify", "--no-apply").split()[0]
    home.run("jobs", "apply", job)
    assert values(repository) == (1, 2)


def test_the_users_filters_make_no_difference_between_the_sides(repository):
    git(repository.root, "config", "core.autocrlf", "true")
    protected = card(number(run="cat size tests/t | wc -c", max=9), protect=["tests"])
    repository.commit({"size": "1\r\n", "tests/t": "1\r\n", "scorecard.toml": protected})
    repository.put({"size": "22\r\n"})
    assert values(repository) == (6, 7)
    assert repository.score("--against", "HEAD")["protected_changes"] == []


def test_a_nested_repository_with_no_commit(repository, home):
    repository.commit({"scorecard.toml": card(number(run="cat inner/size", max=9))})
    Repository(home, repository.root / "inner").put({"size": "1\n"})
    git(repository.root, "worktree", "add", "own")
    repository.delegate("test ! -e own; echo 2 > inner/size", "--verify")
    assert repository.read("inner/size") == "2\n"


def test_a_blobless_clone(repository, home, monkeypatch):
    repository.commit({"size": "1", "scorecard.toml": card(number(max=9))})
    repository.commit({"size": "2"})
    git(repository.root, "config", "uploadpack.allowFilter", "true")
    git(home.path, "clone", "--filter=blob:none", repository.root.as_uri(), "clone")
    monkeypatch.chdir(home.path / "clone")
    repository.delegate("printf 3 > size", "--verify")
    assert values(repository) == (2, 3)
    assert "partial clone lacks" in home.run("score", "--against", "HEAD~", code=1).stderr
    git(home.path / "clone", "diff", "--stat", "HEAD~")
    assert repository.item("--against", "HEAD~")["before"]["value"] == 1


def test_an_old_git_is_named(repository, home, monkeypatch):
    (old := home.path / "git").write_text("#!/bin/sh\necho git version 2.30.2\n")
    old.chmod(0o755)
    monkeypatch.setenv("PATH", f"{home.path}:{os.environ['PATH']}")
    assert "need Git 2.32 or newer" in repository.delegate("true", "--worktree", code=2)


@pytest.mark.parametrize("spelling", ["{root}", "{home}/link", "~/link", "{root}//src/.."])
def test_a_path_in_a_brief_leads_into_the_tree(repository, home, spelling):
    repository.commit({"src/a": "1\n"})
    (home.path / "link").symlink_to(repository.root)
    path = spelling.format(root=repository.root, home=home.path)
    script = 'read _ file; echo 2 >> "${file%.}"'
    shown = repository.delegate(script, "--worktree", "--no-apply", input=f"Edit {path}/src/a.\n")
    assert "Files: src/a" in shown
    assert repository.read("src/a") == "1\n"


def test_the_trees_path_is_never_applied_and_links_stay_in_the_tree(repository):
    (repository.root / "link").symlink_to(repository.root / "a")
    repository.commit({"a": "1\n"})
    script = "cat > unit; echo 2 >> link; ln -s $PWD/a new"
    shown = repository.delegate(script, "--worktree", input=f"Folder={repository.root}/logs\n")
    assert "changed during the run" not in shown
    assert repository.read("unit") == f"Folder={repository.root}/logs\n"
    assert repository.read("a") == "1\n2\n"
    assert os.readlink(repository.root / "new") == f"{repository.root}/a"


def test_an_environment_works_in_a_folder_with_a_space(repository, home, monkeypatch):
    monkeypatch.setenv("DELEGATION_HOME", str(home.path / "My Files"))
    repository.commit({"a.py": ""})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    repository.put(
        {".venv/bin/tool": f"#!{repository.root}/.venv/bin/python\nimport sys\nprint(sys.prefix)"}
    )
    (repository.root / ".venv/bin/tool").chmod(0o755)
    repository.delegate('. .venv/bin/activate; test "$(tool)" = "$PWD/.venv"', "--worktree")


def test_a_copy_stands_in_for_a_link_that_the_system_refuses(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError("A required privilege is not held by the client")

    root, tree = tmp_path / "app", tmp_path / "tree"
    for folder in (root / "node_modules", root / "lib", tree / "lib"):
        folder.mkdir(parents=True)
    (root / "node_modules/lib").symlink_to("../lib")
    monkeypatch.setattr(os, "symlink", refuse)
    original, paths = Original(str(root / "node_modules"), True), PathMap({str(root): str(tree)})
    for version in ("1", "2"):
        (tree / "lib/index.js").write_text(version)
        Mirror(original, str(tree / "node_modules"), str(tmp_path / "state"), paths).update()
        assert (tree / "node_modules/lib/index.js").read_text() == version
