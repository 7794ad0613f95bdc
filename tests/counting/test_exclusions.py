import pytest

from delegation.counting.exclusions import BRIEF, BY_SETTING, NOTES, Exclusions


@pytest.mark.parametrize(
    ("path", "cwd", "reason"),
    [
        ("/private/var/folders/x/brief.prompt", "/repo", BRIEF),
        ("/scratch/task", "/repo", BRIEF),
        ("/tmp/fix.py", "/repo", ""),
        ("/tmpfiles/a.md", "/repo", ""),
        ("/tmp/app/README.md", "/private/tmp/app", ""),
        ("/home/me/.claude/projects/x/memory/a.py", "/repo", NOTES),
        ("/repo/.claude/settings.json", "/repo", ""),
        ("/tmp/x/scratchpad/a.py", "/repo", NOTES),
        ("/repo/scratchpad/a.py", "/repo", ""),
        ("/repo/web/yarn.lock", "/repo", BY_SETTING),
        ("/repo/vendor/lib/a.go", "/repo", BY_SETTING),
        ("/vendor/app/a.go", "/vendor/app", ""),
    ],
)
def test_exclusions(path, cwd, reason):
    exclusions = Exclusions(["*.lock", "vendor/**"], tmpdir="/scratch/")
    assert exclusions.judge("write", [path], cwd, cwd) == (path, reason)
