"""Run a generated command in real Bash, and count what files and stand-in programs received."""

import argparse
import subprocess
import tempfile
from pathlib import Path

_RECORDER = """#!/bin/sh
record=$(mktemp "$RECORDS/XXXXXXXX")
printf '%s\\0' "${0##*/}" "$@" > "$record.argv"
cat > "$record.stdin"
"""
_STAND_INS = {
    **dict.fromkeys(("python", "python3", "node", "ruby", "perl", "php"), _RECORDER),
    **dict.fromkeys(("sed", "git", "patch", "codex"), _RECORDER),
    "sudo": '#!/bin/sh\nshift 2; exec "$@"\n',
    "uv": '#!/bin/sh\nshift 3; exec "$@"\n',
    # The real Bash, with a script that came on standard input moved out of its commands' reach.
    "bash": '#!/bin/sh\n[ "$1" = -c ] && exec /bin/bash "$@"\nexec /bin/bash "$@" -c "$(cat)"\n',
}
_PROGRAM_OPTIONS = {"python": "-c", "node": "--eval", "ruby": "-e", "perl": "-e", "php": "-r"}


def _lines(text):
    return len(text.removesuffix("\n").split("\n")) if text else 0


def _program_lines(text):
    lines = text.split("\n")
    filled = [number for number, line in enumerate(lines) if line.strip(" \t")]
    return filled[-1] - filled[0] + 1 if filled else 0


def _received(argv, stdin):
    """The lines of program or diff that one stand-in was given, by its real options."""
    name, *arguments = argv
    parser = argparse.ArgumentParser(add_help=False)
    if name == "sed":
        parser.add_argument("-e", action="append")
        known, rest = parser.parse_known_args([a for a in arguments if not a.startswith("-i")])
        in_place = any(a.startswith(("-i", "--in-place")) for a in arguments)
        scripts = known.e or [next(a for a in rest if not a.startswith("-"))]
        return sum(map(_program_lines, scripts)) if in_place else 0
    if name == "patch" or argv[:2] == ["git", "apply"]:
        counts = subprocess.check_output(
            ["git", "apply", "--numstat", "--allow-empty"], input=stdin.encode(), cwd="/"
        )
        return sum(map(int, counts.split()[:2]))
    if name in ("git", "codex"):
        return 0
    for flag in ("-u", "-B", "-w", "-l"):
        parser.add_argument(flag, action="store_true")
    parser.add_argument("-W")
    parser.add_argument("-m")
    parser.add_argument(_PROGRAM_OPTIONS[name.rstrip("3")], dest="program")
    parser.add_argument("operands", nargs=argparse.REMAINDER)
    known = parser.parse_args(arguments)
    if known.program is not None:
        return _program_lines(known.program)
    return _program_lines(stdin) if not known.m and known.operands[:1] in ([], ["-"]) else 0


class Bash:
    def __init__(self, folder):
        self._programs = Path(folder)
        for name, script in _STAND_INS.items():
            (self._programs / name).write_text(script)
            (self._programs / name).chmod(0o755)

    def lines_written(self, command):
        """Only ever give this a generated command. None if Bash itself rejects it."""
        with tempfile.TemporaryDirectory() as folder:
            work, records = Path(folder, "work"), Path(folder, "records")
            work.mkdir()
            records.mkdir()
            (work / "existing.py").touch()
            path = f"{self._programs}:/usr/bin:/bin"
            done = subprocess.run(
                ["/bin/bash", "-c", command],
                cwd=work,
                env={"PATH": path, "HOME": folder, "RECORDS": str(records), "LANG": "C.UTF-8"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=60,
            )
            if b"syntax error" in done.stderr or b"command not found" in done.stderr:
                return None
            total = sum(_lines(_read(file)) for file in work.rglob("*") if file.is_file())
            for record in records.glob("*.argv"):
                argv = _read(record).split("\0")[:-1]
                total += _received(argv, _read(record.with_suffix(".stdin")))
            return total


def _read(path):
    return path.read_bytes().decode()
