"""Which written files are left out of the count, and why."""

import posixpath

from delegation.counting.paths import MKTEMP, is_inside, normalize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

BRIEF = "prose in a temporary folder"
NOTES = "the agent's own notes"
REVIEW = "a delegate's review, which only ran programs"
BY_SETTING = "count.exclude"

_PROSE = (".md", ".markdown", ".txt", ".rst", ".prompt", "")
_TEMPORARY = ("/tmp", "/var/tmp", "/var/folders", "$TMPDIR", MKTEMP, "$CLAUDE_JOB_DIR/tmp")
_NOTES = ("/.claude/plans/", "/.claude/projects/", "/.codex/memories/")


def has_prose_name(path: str) -> bool:
    return posixpath.splitext(path)[1].lower() in _PROSE


class Exclusions:
    def __init__(self, patterns: Sequence[str] = (), tmpdir: str = "") -> None:
        self._patterns = [pattern.replace("\\", "/").rstrip("/") for pattern in patterns]
        self._tmpdir = normalize(tmpdir)

    def judge(self, channel: str, paths: Sequence[str], cwd: str, root: str) -> tuple[str, str]:
        """Return the file that a write counts under, and why it does not count, if it does not."""
        reasons = ["" if channel == "inline" else self._reason(path, cwd, root) for path in paths]
        if not reasons:
            return "", ""
        return (paths[reasons.index("")], "") if "" in reasons else (paths[0], reasons[0])

    def is_temporary(self, path: str, cwd: str = "") -> bool:
        """Say whether the path is in a temporary folder and outside the working directory."""
        plain = path.removeprefix("/private")
        in_temporary = (
            any(is_inside(plain, folder) for folder in _TEMPORARY)
            or is_inside(path, self._tmpdir)
            or "/appdata/local/temp/" in path.lower()
            or path.partition("/.claude/jobs/")[2].partition("/")[2].startswith("tmp/")
        )
        # On macOS, /tmp is a link to /private/tmp and logs use both spellings.
        return in_temporary and not is_inside(plain, cwd.removeprefix("/private"))

    def _reason(self, path: str, cwd: str, root: str) -> str:
        if any(folder in "/" + path for folder in _NOTES):
            return NOTES
        if "/scratchpad/" in path and self.is_temporary(path):
            return NOTES
        if has_prose_name(path) and self.is_temporary(path, cwd):
            return BRIEF
        return BY_SETTING if self._patterns and self._matches(path, root) else ""

    def _matches(self, path: str, root: str) -> bool:
        from fnmatch import fnmatchcase

        # The folders above the project must not match: all of /vendor/app is not `vendor/**`.
        relative = path[len(root) :] if is_inside(path, root) else "/" + path
        for pattern in self._patterns:
            if pattern.startswith("/") or pattern[1:2] == ":":
                subjects, globs = [path, relative], [pattern]
            else:
                pattern = "*/" + pattern.removeprefix("./").removeprefix("**/")
                subjects, globs = [relative], [pattern, pattern.replace("/**/", "/")]
            globs.append(pattern + "/*")
            if any(fnmatchcase(subject, glob) for subject in subjects for glob in globs):
                return True
        return False
