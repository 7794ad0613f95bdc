"""Work is kept until it is applied or discarded, and whatever is not applied is named."""

import json
import os
import time
from pathlib import Path

import pytest

from delegation import agents
from delegation.agents import resuming
from delegation.jobs import records
from delegation.system import processes
from tests.repository import BREAK, MEND, card
from tests.support import eventually, git, lines_by_key, posix_only, sides, write

pytestmark = posix_only

COMMIT = "git -c user.name=d -c user.email=d@example.invalid commit -q"


def kept_files(shown):
    folder = Path(records.read(shown.split()[0]).file("kept"))
    return {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}


def age(job_id, days):
    job = records.read(job_id)
    job.ended = time.time() - days * 86400
    job.save()


def test_ignored_source_is_kept_and_what_tools_make_is_not(repository):
    ignored = "lib/\nbuild/\ndist/\nnode_modules/\n"
    repository.commit({".gitignore": ignored, "package.json": "{}", "src/a.js": ""})
    made = "src/lib/u.js src/build/b.js dist/out.js node_modules/p/i.js __pycache__/a.pyc src/n.js"
    script = f"for f in {made}; do mkdir -p $(dirname $f); echo 1 > $f; done"
    shown = repository.delegate(script, "--worktree")
    assert repository.git("status", "-s", "--ignored") == "?? src/n.js\n"
    assert sorted(kept_files(shown)) == ["files/src/build/b.js", "files/src/lib/u.js"]
    assert ": src/build/b.js, src/lib/u.js." in shown
    assert "Left out, as build output: dist/." in shown


def test_what_is_added_by_force_is_work(repository):
    repository.commit({".gitignore": "lib/\ndist/\nnode_modules/\n", "package.json": "{}"})
    script = "mkdir lib dist node_modules; touch lib/a dist/b node_modules/c; git add --force ."
    repository.delegate(script, "--worktree")
    assert sorted(repository.files()) == [".gitignore", "dist/b", "lib/a", "package.json"]


def test_an_edit_to_a_copied_file_is_kept(repository):
    copying = card({"id": "a", "run": "true"}, copy=[".env", "data"])
    repository.commit({".gitignore": ".env\n*.csv\n", "data/x": "", "scorecard.toml": copying})
    repository.put({".env": "A=1\n", "data/big.csv": "1"})
    shown = repository.delegate("test -f data/big.csv; echo B=2 >> .env", "--worktree")
    assert {name: p.read_text() for name, p in kept_files(shown).items()} == {
        "files/.env": "A=1\nB=2\n"
    }
    assert "It changed nothing" not in shown
    assert repository.read(".env") == "A=1\n"
    repository.delegate("test $(cat .env) = A=1", "--worktree")


def test_a_nested_repositorys_files_are_work_and_its_history_is_kept(repository):
    repository.commit()
    script = (
        f"git init -q web; cd web; echo 1 > m.js; git add .; {COMMIT} -m one; git init -q ../new"
    )
    shown = repository.delegate(script, "--worktree")
    assert repository.files() == {"web/m.js": b"1\n"}
    assert "web/.git/" in shown
    assert "files/web/.git/HEAD" in kept_files(shown)


@pytest.mark.parametrize(
    ("script", "named"),
    [
        (f"git checkout -qb feat; echo 2 > a; {COMMIT} -am x; git checkout -q main", "branch feat"),
        (f"git worktree add -q wt -b fix; cd wt; echo 2 > a; {COMMIT} -am x", "branch fix"),
        (f"git worktree add -qd ../wt; cd ../wt; echo 2 > a; {COMMIT} -am x", "worktree wt"),
        ("echo 2 > a; git -c user.name=d -c user.email=d@e stash -q", "stash 0"),
    ],
)
def test_commits_elsewhere_are_kept_as_patches(repository, script, named):
    repository.commit({"a": "0\n"})
    repository.put({"a": "1\n"})
    shown = repository.delegate(script, "--worktree")
    assert f"the commits of {named}" in shown
    assert "It changed nothing" not in shown
    assert repository.files() == {"a": b"1\n"}
    (patch,) = (path for name, path in kept_files(shown).items() if name.startswith("commits/"))
    assert "-1\n+2\n" in patch.read_text()


@pytest.mark.parametrize(
    "leave", ["checkout -qb fix main", "reset -q --hard HEAD~", "switch -q --orphan pages"]
)
def test_work_on_top_of_another_commit_never_undoes_the_users(repository, leave):
    repository.commit({"a": "0\n"})
    git(repository.root, "checkout", "-b", "feature")
    repository.commit({"b": "committed\n"})
    repository.put({"a": "uncommitted\n"})
    before = repository.files()
    script = f"git {leave}; echo 1 > c; git add c; {COMMIT} -m c; echo 2 > d"
    shown = repository.delegate(script, "--worktree")
    assert repository.files() == before
    assert "its changes on top of another commit than yours" in shown
    (patch,) = kept_files(shown).values()
    assert [line for line in patch.read_text().splitlines() if line[:2] in ("+1", "+2")] == [
        "+1",
        "+2",
    ]


def test_work_in_an_amended_commit_is_applied(repository):
    repository.commit({"a": "0\n"})
    repository.put({"a": "uncommitted\n"})
    repository.delegate(f"echo 1 > c; git add c; {COMMIT} --amend -m c", "--worktree")
    assert repository.files() == {"a": b"uncommitted\n", "c": b"1\n"}


def test_source_beside_a_tools_own_files_is_work(repository):
    repository.commit()
    made = "c/CMakeCache.txt c/CMakeLists.txt py/pyvenv.cfg py/app.py py/bin/python"
    repository.delegate(f"mkdir -p c py/bin; touch {made}", "--worktree")
    assert sorted(repository.files()) == ["c/CMakeCache.txt", "c/CMakeLists.txt", "py/app.py"]


def test_a_worktree_elsewhere_is_named_and_files_beside_the_tree_are_kept(repository, home):
    repository.commit({"a": ""})
    shown = repository.delegate(f"git worktree add -q {home.path}/wt; echo 1 > ../n", "--worktree")
    assert f"left as it is: {home.path}/wt." in shown
    assert kept_files(shown)["outside/n"].read_text() == "1\n"


def test_writes_to_the_checkout_are_named(repository):
    repository.commit({"a": "1", ".gitignore": ".env"})
    shown = repository.delegate("cd $DELEGATION_CHECKOUT; echo 2 | tee a .env", "--worktree")
    assert "Your checkout changed during the run: .env, a." in shown
    assert "It changed nothing" not in shown


def test_a_killed_runs_tree_stays_until_its_work_is_taken(repository, home):
    repository.commit()
    started = home.path / "started"
    job = repository.delegate(f"seq 9 > n; touch {started}; sleep 300", "--worktree", "--detach")
    eventually(started.exists)
    delegate = eventually(lambda: records.read(job.strip()).process)
    processes.find(delegate).parent().kill()
    shown = home.run("jobs", "wait", job.strip(), code=1).stdout
    tree = Path(records.read(job.strip()).isolation.tree)
    assert f"The work stays in its tree, {tree}." in shown
    home.run("cache", "clear")
    repository.delegate("test ! -e n; touch other", "--worktree")
    assert not processes.find(delegate)
    assert (tree / "n").exists()
    home.run("jobs", "apply", job.strip())
    assert sorted(repository.files()) == ["n", "other"]
    assert repository.leftovers() == []


def test_saved_work_outlasts_the_users_objects_and_our_cache(repository, home):
    repository.commit({"a": "old\n"})
    job = repository.delegate("echo new >> a", "--worktree", "--no-apply").split()[0]
    repository.put({"a": "other\n"})
    git(repository.root, "commit", "--amend", "-am", "Rewritten")
    git(repository.root, "reflog", "expire", "--expire=now", "--all")
    git(repository.root, "gc", "--prune=now")
    home.run("cache", "clear")
    assert " old\n+new\n" in home.run("jobs", "diff", job).stdout


def test_unapplied_work_is_never_deleted_unannounced(repository, home):
    repository.commit()
    home.work(delegated=10, typed=300)
    applied = repository.delegate("touch a", "--worktree").split()[0]
    waiting = repository.delegate("touch b", "--worktree", "--no-apply").split()[0]
    for job in (applied, waiting):
        age(job, days=30)
    assert [job["id"] for job in home.json("jobs")["jobs"]] == [waiting]
    eventually(lambda: "1 older run with unapplied work" in home.banner())
    for command in (["forget", "--all"], ["uninstall", "--purge"]):
        asked = home.run(*command, input="n\n", code=1).stderr
        assert f"The unapplied work of run {waiting} is deleted too." in asked
    assert "diff --git a/b b/b" in home.run("jobs", "diff", waiting).stdout
    home.run("jobs", "discard", waiting)
    assert home.json("jobs")["jobs"] == []


def test_work_goes_on_and_is_judged_whole(cart, home, monkeypatch):
    write(supervisor := home.claude(), 10)
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", supervisor.session)
    heard, undo = home.path / "heard", "sed -i.bak 's/return 0/return len(items)/' cart.py"
    first = f"{MEND}; {BREAK}; seq 20 > notes; echo plan > plan.tmp"
    second = f"test -f plan.tmp; {undo}; rm cart.py.bak"
    script = f"cat > {heard}; if grep -q Further {heard}; then {second}; else {first}; fi"
    cart.commit({".gitignore": "__pycache__/\n*.tmp\n"})
    shown = cart.delegate(script, "--goal", "tests", input="Mend total", code=1)
    job = shown.split()[0]
    assert f"`delegation jobs continue {job}`" in shown
    assert "To resume" not in shown
    assert "give the further brief" in home.run("jobs", "continue", job, code=2).stderr
    cart.put({"cart.py": '"""The user has added this."""\n\n\n' + cart.read("cart.py")})
    shown = home.run("jobs", "continue", job, "Put size back").stdout
    assert "Verdict: accepted" in shown
    assert heard.read_text().startswith("Mend total\n\n# Further brief")
    assert "Put size back" in heard.read_text()
    assert cart.git("status", "-s") == " M cart.py\n?? notes\n"
    assert cart.read("cart.py").startswith('"""The user')
    assert list(kept_files(shown)) == ["files/plan.tmp"]
    assert not records.read(job).has_unapplied_work
    assert lines_by_key(home.report(by="channel"))["diff"] == 24 + 2
    assert sides(home.report(metric="accepted-lines")) == (26, 10)


def test_work_that_no_longer_fits_is_not_continued(repository, home):
    repository.commit({"a": "1\n"})
    job = repository.delegate("echo 2 > a", "--worktree", "--no-apply").split()[0]
    repository.put({"a": "3\n"})
    assert "a changed meanwhile" in home.run("jobs", "continue", job, "More", code=1).stdout
    assert records.read(job).has_unapplied_work


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("codex exec -s read-only --json Mend", "codex exec -s read-only --json resume S -"),
        ("npx @openai/codex -m a e - --color=no", "npx @openai/codex -m a e --color=no resume S -"),
        ("codex exec resume --last Again", "codex exec resume S -"),
        ("claude -p Mend --tools A B --model c", "claude -p --tools A B --model c --resume S"),
        ("gemini --yolo -p Mend -m flash", "gemini --yolo -m flash --resume S"),
        ("opencode run -m a/b Mend it", "opencode run -m a/b --session S"),
        ("copilot --allow-all-tools -p Mend", "copilot --allow-all-tools --resume=S"),
    ],
)
def test_a_resumed_delegate_keeps_its_options_and_loses_its_prompt(first, again):
    agent = next(agent for agent in agents.every() if agent.name in first)
    assert resuming.resume_command(agent, first.split(), "S") == again.split()
    assert resuming.resume_command(agent, ["./wrapper", "Mend"], "S") == []


def test_work_that_an_earlier_release_kept_can_be_applied(repository, home):
    """That release kept whole trees, in a folder of objects that borrows the user's."""
    repository.commit({"a": "1\n", "b": ""})
    objects = home.data / "jobs/0000aaaa.objects"
    (objects / "info").mkdir(parents=True)
    (objects / "info/alternates").write_text(f"{repository.root}/.git/objects\n")
    base = repository.git("rev-parse", "HEAD^{tree}").strip()
    repository.put({"a": "2\n"})
    with pytest.MonkeyPatch.context() as changed:
        changed.setenv("GIT_OBJECT_DIRECTORY", str(objects))
        changed.setenv("GIT_INDEX_FILE", str(home.path / "index"))
        repository.git("add", "--all")
        result = repository.git("write-tree").strip()
    repository.put({"a": "1\n"})
    plan = {
        "root": os.getcwd(),
        "applies": False,
        "verifies": False,
        "base": base,
        "result": result,
    }
    record = {"id": "0000aaaa", "program": "sh", "cwd": os.getcwd(), "timeout": 9, "idle": 9}
    record |= {"started": 1, "ended": 2, "status": "done", "isolation": plan}
    (home.data / "jobs/0000aaaa.json").write_text(json.dumps(record))
    home.run("jobs")
    home.run("jobs", "apply", "0000aaaa")
    assert repository.read("a") == "2\n"
