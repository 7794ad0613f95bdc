"""Pair all that the counter knows, in search of crashes: python -m bench.pairings."""

import itertools
import sys
from concurrent.futures import ProcessPoolExecutor

from delegation.counting import shell
from delegation.counting.shell import programs
from delegation.counting.writes import LimitError

PATCH = "'*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch'"
DIFF = "<<< '--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a\n+b'"
# Each program that the counter treats in a way of its own, with arguments that make it act.
OWN_WAYS = [
    *("echo a", "echo -ne 'a\\nb'", "printf '%s\\n' a b", "printf -v v a", "cat", "cat - a"),
    *("cat <<< a", "tee a.py", "sed -i s/a/b/ a.py", "gsed -i -f - a.py", "eval 'echo a'"),
    *("find . -exec python -c 1 +", "source /dev/stdin", "ssh host", "ssh host 'cat > a.py'"),
    *("pwsh -c -", "powershell -Command \"'a' > a.py\"", f"git apply {DIFF}", "git apply", "patch"),
    *("cd /tmp", "cd -", "pushd a", "popd", "export v=a", "local v", "read -d '' v", "mktemp"),
    *("mktemp -d -p a b.XXX", "pwd", "exec", "exec 3> a.py", "v=a", "v+=$v", "$v", 'echo "$v"'),
    *("f() { cat; }", "f", "deno eval 1", "python -m a", "unknown a", ""),
    *("dd", "dd of=a.py", "dd if= of=", "cp /dev/stdin a.py", "install -m", "unknown python -c 1"),
    *("unknown sh", f"unknown {programs.RUN_AS_PATCH} {PATCH}"),
]
OPERATORS = [
    *("{} | {}", "{} |& {} > a.py", "{}; {}", "{} && {}", "{} || {}", "{} & {}", "{}\n{}"),
    *("{} $({})", '{} "$({})"', "{} `{}`", "{} <({})", "{} >({})", "{} < <({})", "{} > >({})"),
    *('{} <<< "$({})"', "{} > $({})", "{} <<E\n$({})\nE", "v=$({}); {} $v", "{} >&2 | {} <&-"),
    *("( {} ) | {{ {}; }} >> a.py", "if {}; then {}; fi > a.py", "for v in $({}); do {}; done"),
    *("case $({}) in a) {};; esac", "g() {{ {}; }}; g | {}", "{} {}"),
]
POWERSHELL = [
    *("'a'", "@'\na\n'@", '"$v"', "$v", "$v = 'a'", "'a', 'b'", "Write-Output a", "Out-String"),
    *("Set-Content a.py", "Set-Content a.py a", "Add-Content -Path", "Out-File -Append a.py"),
    *("Tee-Object a.py", "New-Item a.py -Value a", "Join-Path a b", "Set-Location a", "pwd", ""),
    *("[IO.File]::WriteAllText('a.py', $v)", "[IO.File]::WriteAllLines()", "python -c 1", "python"),
    *("$v.Replace('a', 'b')", "$v.Replace()", "[regex]::Replace()", "$v -replace", "% { $_ }"),
    *("(gc a) -replace 'a', 'b'", ".Replace(a)"),
]
POWERSHELL_OPERATORS = [
    *("{} | {}", "{}; {}", "{} && {}", "{} ({})", "{} @({})", "{} $({})", "{} {{ {} }}"),
    *("{} > {}", "{}, {}", "$v = {}\n{}", "({}) -join {}", "{} {}"),
]


def known_commands():
    """Made from the counter's own tables, so that what is added to them is tried too."""
    yield from OWN_WAYS
    for name, options in sorted(programs.INTERPRETERS.items()):
        yield name
        yield from (f"{name} {option} 'a\nb'" for option in sorted(options.program))
    for name in sorted(programs.NESTED_SHELLS):
        yield from (name, f"{name} -c 'echo a > a.py'")
    for name in sorted(programs.PATCH_TOOLS):
        yield from (name, f"{name} {PATCH}")
    for name, (_, operands) in sorted(programs.WRAPPERS.items()):
        yield f"{name} {'a ' * operands}python -c 1"
    yield from (f"{name} -- python" for name in sorted(programs.DASHED_WRAPPERS))


def pairs(firsts, seconds, operators=OPERATORS):
    for first, second, operator in itertools.product(firsts, seconds, operators):
        yield operator.format(first, second)


def failures(commands, dialect="bash"):
    """The commands that crash the counter, or that it rules out though they write."""
    found = []
    for command in commands:
        try:
            analysis = shell.analyze(command, "/repo", dialect)
            analysis.uncounted()
            if analysis.writes and not shell.count(command, "/repo", dialect):
                found.append((command, "ruled out unparsed"))
        except LimitError:
            pass
        except Exception as error:
            found.append((command, repr(error)))
    return found


def _failures_after(first):
    return failures(pairs([first], known_commands()))


if __name__ == "__main__":
    known = list(known_commands())
    failed = failures(pairs(POWERSHELL, POWERSHELL, POWERSHELL_OPERATORS), "powershell")
    with ProcessPoolExecutor() as pool:
        failed += itertools.chain.from_iterable(pool.map(_failures_after, known))
    for failure in failed:
        print(*map(repr, failure))
    tried = len(known) ** 2 * len(OPERATORS) + len(POWERSHELL) ** 2 * len(POWERSHELL_OPERATORS)
    sys.exit(f"{len(failed):,} of {tried:,} failed" if failed else print(f"{tried:,} passed"))
