import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import delegation
from bench.commands import compose
from delegation.counting import shell
from delegation.counting.writes import MAX_COMMAND_CHARACTERS, LimitError
from tests.support import ROOT

CASES = [json.loads(line) for line in (ROOT / "fixtures/shell.jsonl").read_bytes().splitlines()]
BODY = "<<'EOF'\na = 1\nb = 2\nEOF"


def lines(command, tool="Bash", cwd="/repo"):
    return delegation.count(tool, {"command": command}, cwd)["lines"]


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_labelled_cases(case):
    assert lines(case["command"]) == case["lines"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (f"cd /tmp && cat > brief.md {BODY}", 0),
        (f"(cd /tmp); cat > brief.md {BODY}", 2),
        (f'cat > "${{TMPDIR:-/tmp}}/brief.md" {BODY}', 0),
        (f'f=$(mktemp); cat > "$f" {BODY}\nsend-brief "$f"', 0),
        (f'f=$(mktemp --suffix .py); cat > "$f" {BODY}', 2),
        (f"cat > ~/.claude/jobs/a1/tmp/brief.md {BODY}", 0),
        (f"cat > ~/.codex/memories/note.py {BODY}", 0),
        (f"dd of=a.py bs=1k status=none {BODY}", 2),
        (f"dd if=/dev/zero of=a.py count=1 {BODY}", 0),
        ("echo a | dd | tee a.py", 1),
        (f"cp /dev/stdin a.py {BODY}", 2),
        (f"cp b.py a.py {BODY}", 0),
        (f"sudo install -D -m 755 /dev/stdin bin/tool {BODY}", 2),
        ("cp <(echo a) a.py", 1),
        ("rtk proxy sed -i s/a/b/ a.py", 1),
        (f"never-seen --profile dev python3 - {BODY}", 2),
        (f"never-seen -- node {BODY}", 2),
        ("wsl -e bash -c 'echo a > a.py'", 1),
        ("never-seen bash -c 'echo a > a.py'", 1),
        (f"render --lang python {BODY}", 0),
        (f"codex exec 'port this to python' {BODY}", 0),
        ("rg node -e a", 0),
        ("apply_patch.bat '*** Begin Patch\n*** Add File: a\n+a\n*** End Patch'", 1),
        (
            "x --codex-run-as-apply-patch '*** Begin Patch\n*** Add File: a\n+a\n*** End Patch'",
            1,
        ),
        (f"tee /tmp/copy.txt app.py {BODY}", 2),
        (f"tee /dev/null {BODY}", 0),
        (f"cat {BODY[:7]} | tee a.py | python3{BODY[7:]}", 2),
        (f"cat {BODY[:7]} | sort > a.py{BODY[7:]}", 0),
        (f"cat header.txt > a.py {BODY}", 0),
        ('X="a\nb\nc"; echo "$X" > a.py; python3 -c "$X"', 4),
        (f"read -r -d '' X {BODY}\necho \"$X\" > a.py", 2),
        (f'save() {{ cat > "$1"; }}\nsave a.py {BODY}\nsave b.py {BODY}', 4),
        (f"make() {{ cat > a.py {BODY}\n}}; make; make", 2),
        (f"loop() {{ loop; cat > a.py {BODY}\n}}; loop", 2),
        (f"python3 <(cat {BODY}\n)", 2),
        (f"cat > >(tee a.py) {BODY}", 2),
        ("exec 3> a.py; echo a >&3; echo b >&3", 2),
        ("echo a > a.py\necho 'never closed", 1),
        ("cat > a.py <<EOF\nno\nterminator", 2),
        ("cat > a.md <<EOF\n```sh\nls\npwd\n```\nEOF", 4),
        ('python3 -c "$(cat <<EOF\na\nb\nEOF)"', 2),
        (f"ssh -p 22 host 'cat > /etc/app.conf' {BODY}", 2),
        (f"docker compose exec -T web python - {BODY}", 2),
        (f"uv run - {BODY}", 2),
        (f"delegation run --idle 5m -- codex exec {BODY}", 0),
        (f"git apply --check {BODY}", 0),
        ("deno eval 'a()\nb()'; php -r 'c();'; node -p -e 'd'", 4),
        ("perl -ne 'print' -e 'next' a.txt", 2),
        ("perl -pie 's/a/b/'", 0),
        ("sed -E -i .bak 's/a/b/' a.py", 1),
        ("command -v python -c", 0),
        ("pwd | python3 -c 'a\nb'", 2),
        ("mktemp | node -e a", 1),
        ("python3 <(pwd); echo; tee a.py < <(mktemp)", 0),
        ("if [[ a > b ]]; then echo yes; fi; (( x > 1 ))", 0),
        ("for ((i = 0; i < 3; i++)); do echo $i; done > a.py", 1),
        ("a=(x 'y > z'); echo ${#a[@]} > n.py", 1),
        ("printf '' > a.py; echo -n > b.py; : > c.py", 0),
        ("pwsh -Command \"Set-Content a.py 'x'\"", 1),
    ],
)
def test_further_forms(command, expected):
    assert lines(command) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("@'\na\nb\n'@ | Set-Content -Path src\\a.py -Encoding utf8", 2),
        ("@'\r\na\r\nb\r\n'@ | Out-File -FilePath a.py -Append", 2),
        ('Add-Content a.py "a`nb`nc"', 3),
        ('$code = @"\nx\ny\n"@\nSet-Content -LiteralPath a.py -Value $code', 2),
        ("'a', 'b' > a.py", 2),
        ("Set-Content a.py -Value @(\n'a',\n'b'\n'c'\n)", 3),
        ("Write-Output 'it''s' >> a.py", 1),
        ("New-Item -ItemType File -Force -Path a.py -Value 'x'", 1),
        ("[System.IO.File]::WriteAllText('a.py', @'\n1\n2\n3\n'@)", 3),
        ("if (Test-Path a.py) { Add-Content a.py 'z' }", 1),
        ("@'\nimport os\nprint(1)\n'@ | python -", 2),
        ("& 'C:\\Python312\\python.exe' -c \"a`nb\"", 2),
        ("@'\n*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch\n'@ | apply_patch", 1),
        ("@'\na\nb\n'@ | Set-Content $env:TEMP\\brief.md", 0),
        ("'x' | Set-Content C:\\Users\\me\\AppData\\Local\\Temp\\brief.md", 0),
        ("$old = Get-Content a.py; $old | Set-Content b.py", 0),
        ("(Get-Content a.py) -replace 'a', 'b' | Set-Content a.py", 1),
        ("""(gc a.py) -replace 'a', "b`nc" -replace 'd', 'e' -replace 'f' > a.py""", 3),
        ("(gc a.py -Raw).Replace('a', 'b').Replace('c', 'd') | Set-Content a.py", 2),
        ("gc a.py | % { $_ -replace 'a', 'b' } | Set-Content b.py", 1),
        ("$s = gc a.py; $s = $s.Replace('a', 'b'); $s = $s -replace 'c', 'd'; $s > a.py", 2),
        ("$n = 'b'; [IO.File]::WriteAllText('a.py', $s.Replace('a', $n))", 1),
        ("Set-Content a.py ([regex]::Replace($s, 'a', 'b'))", 1),
        ("(gc a.py).Replace('a', 'b') | Select-String b", 0),
        ("(gc a.py).Replace('a', '') | Set-Content a.py", 0),
        ("git commit -m @'\nFix\n\nWhy\n'@", 0),
        ("@'\nWrite a.py.\n'@ | codex exec -", 0),
        ("'gone' > $null # 'x' > a.py", 0),
    ],
)
def test_powershell(command, expected):
    assert lines(command, "PowerShell", "C:\\repo") == expected


def test_a_path_never_holds_a_command():
    (write,) = shell.count('echo x > "$(secret-tool lookup key)/a.py"', "/repo")
    assert write.paths == ("$(…)/a.py",)


@pytest.mark.parametrize(
    ("program", "visible"),
    [
        ("open('a.py', 'w').write(x)", True),
        ("Path('a').open('a')", True),
        ("p.write_text(s)", True),
        ("fs.writeFileSync(a, b)", True),
        ("File.write(a, b)", True),
        ("print(open('a.py').read())", False),
        ("sys.stdout.write(x)", False),
    ],
)
def test_whether_a_program_visibly_writes(program, visible):
    assert shell.count(f"python3 <<'EOF'\n{program}\nEOF")[0].visible is visible


@pytest.mark.parametrize(
    "command",
    [
        "x" * (MAX_COMMAND_CHARACTERS + 1),
        "echo > a " + "$(" * 5000,
        "echo > a " + "${a:-" * 5000,
        "echo > a; " + "{ " * 5000,
        "echo > a; " + "f() " * 5000,
        "echo > a " + "b " * 1_000_000,
        "env " * 5000 + "python -c 1",
        "echo > a; " + "eval " * 5000 + "ls",
        "a=xx; " + "a=$a$a; " * 60 + "echo $a > f",
        "".join(f"f{n}() {{ f{n + 1}; f{n + 1}; }}; " for n in range(25)) + "f0; echo > a",
    ],
    ids=range(10),
)
def test_a_command_past_a_limit_is_refused(command):
    with pytest.raises(LimitError):
        shell.count(command)


_TOKENS = [
    *("cat", "tee", "echo", "printf", "python3", "node", "sed", "bash", "git apply", "uv run"),
    *("eval", "Set-Content", "-c", "-e", "-i", "-", "a.py", "EOF", "x=", "$x", "%s", "\\n"),
    *("if", "fi", "for", "do", "done", "case", "esac", "in", "function", "f()", "[[", "]]"),
    *("<<", "<<-", "<<<", ">", ">>", ">&", "2>&1", "<(", "$(", "${", "$((", "$'", "@'", "'@"),
    *"'\"`\\(){}|&;#=,\n\n    ",
]
soup = st.lists(st.sampled_from(_TOKENS), max_size=25).map(
    lambda parts: " ".join(parts[::2]) + "".join(parts[1::2])
)


@settings(max_examples=1500)
@given(soup | st.text(max_size=40), st.sampled_from(["bash", "powershell"]))
def test_any_text_gets_a_count_and_the_prefilter_hides_nothing(command, dialect):
    parsed = shell.analyze(command, "/repo", dialect).writes
    assert repr(shell.count(command, "/repo", dialect)) == repr(parsed)
    assert all(write.lines > 0 for write in parsed)


def test_the_prefilter_hides_nothing_in_generated_commands():
    for seed in range(600):
        command, _ = compose(seed)
        assert repr(shell.count(command)) == repr(shell.analyze(command).writes), seed
