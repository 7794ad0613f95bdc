"""Find the command that starts a test runner among the scripts of `package.json` files."""

import fnmatch
import json
import posixpath
import re
from collections.abc import Iterator
from shlex import quote

from delegation.runners.runner import Project, Runner, Suite

MANIFEST = "package.json"
# The lock file of each package manager other than npm.
LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}

_CALLS_SCRIPT = re.compile(
    r"(?:npm|pnpm|yarn|bun)(?: -s| --silent)?(?: run(?:-script)?)? ([\w:.-]+)"
)
_VARIABLES = re.compile(r"""(?:\w+=(?:"[^"]*"|'[^']*'|\S*) +)*""")
_BUILDS = re.compile(r"build|compile|generate|^tsc(?!.*--noEmit)(?: |$)|^rollup|^babel")
_MAX_DEPTH = 5


def _field(project: Project, key: str) -> object:
    try:
        return json.loads(project.text(MANIFEST)).get(key)
    except ValueError, AttributeError:
        return None


def scripts(project: Project) -> dict[str, str]:
    found = _field(project, "scripts")
    return {name: str(text) for name, text in found.items()} if isinstance(found, dict) else {}


def package_manager(project: Project) -> str:
    return next((tool for name, tool in LOCKS.items() if name in project.paths), "npm")


def workspace_members(project: Project) -> list[str]:
    """List the folders of a workspace's packages."""
    listed = _field(project, "workspaces")
    listed = listed.get("packages") if isinstance(listed, dict) else listed
    patterns = list(map(str, listed)) if isinstance(listed, list) else []
    patterns += re.findall(r"""(?m)^\s*- +['"]?([^'"\s]+)""", project.text("pnpm-workspace.yaml"))
    folders = (path.rpartition("/")[0] for path in project.paths if path.endswith(f"/{MANIFEST}"))
    return sorted(
        folder
        for folder in folders
        for pattern in {posixpath.normpath(pattern) for pattern in patterns}
        if fnmatch.fnmatch(folder, pattern)
        and ("**" in pattern or folder.count("/") == pattern.count("/"))
    )


class NodeRunner(Runner):
    language, manifests = "javascript", (MANIFEST,)
    test_folders = ("test", "tests", "__tests__", "__mocks__", "spec", "e2e")
    test_names: tuple[str, ...] = ("*.test.*", "*.spec.*", "*.test-d.ts")
    # What matches the runner in a command, and the command where a wrapper hides that.
    mention: str
    plain_command: str

    def with_report(self, command: str, folder: str) -> str:
        """Return the command with the options that write each test's result into a folder."""
        raise NotImplementedError

    def suites(self, project: Project) -> Iterator[Suite]:
        own = self._steps(project, "$SCORE_OUT")
        each = {
            folder: steps
            for folder in workspace_members(project)
            if (steps := self._steps(project.inside(folder), f"$SCORE_OUT/{folder}"))
        }
        named = scripts(project)
        # A workspace whose own script starts the runner has one run for all of its packages.
        if each and not self._find(project, "test"):
            lines = [f"(cd {quote(at)} && {steps}) || failed=1" for at, steps in each.items()]
            first = (
                [f"{package_manager(project)} run pretest || exit"] if "pretest" in named else []
            )
            own = "\n".join([*first, *lines, "exit ${failed:-0}"])
        if own:
            results = {"runner": self.name} if self.reads_results else {"junit": "$SCORE_OUT"}
            yield Suite(own, **results)
            # Tests may import what is built, and a tree has no build output of the user's.
            if "build" in named and " run build" not in named.get("pretest", ""):
                yield Suite(f"{package_manager(project)} run build || exit\n{own}", **results)

    def _steps(self, project: Project, folder: str) -> str:
        """Return the commands that run one package's tests, or nothing if it has none for us."""
        steps = self._find(project, "test")
        if not steps and "test" in scripts(project) and self._is_dependency(project):
            before = [f"npm run -s {name}" for name in ("pretest",) if name in scripts(project)]
            steps = [*before, self.plain_command]
        if not steps:
            return ""
        *preparing, last = steps
        return " && ".join(map(_with_local_programs, (*preparing, self.with_report(last, folder))))

    def _is_dependency(self, project: Project) -> bool:
        listed = (_field(project, key) for key in ("devDependencies", "dependencies"))
        return any(isinstance(names, dict) and self.name in names for names in listed)

    def _find(self, project: Project, script: str, depth: int = 0) -> list[str]:
        """Follow a script to the runner. Returns the steps that build, and then the runner's."""
        named = scripts(project)
        steps = [f"npm run -s pre{script}"] if f"pre{script}" in named else []
        for step in map(str.strip, named.get(script, "").split("&&") if depth < _MAX_DEPTH else ()):
            called = _CALLS_SCRIPT.fullmatch(step)
            if called and (inner := self._find(project, called[1], depth + 1)):
                return steps + inner
            is_simple = not re.search(r"[;|<>]", re.sub(r"""'[^']*'|"[^"]*\"""", "", step))
            if re.search(self.mention, step) and is_simple and not called:
                return [*steps, step]
            steps += [step] if _BUILDS.search(step) and is_simple else []
        return []


def _with_local_programs(command: str) -> str:
    """Make a script's command find the programs in `node_modules`, as it does under npm."""
    variables = _VARIABLES.match(command)
    start = variables.end() if variables else 0
    is_found = command[start:].startswith(("node ", "npm ", "npx ", "pnpm ", "yarn ", "bun "))
    return command if is_found else f"{command[:start]}npx --no -- {command[start:]}"
