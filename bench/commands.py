"""Compose shell commands from quoting, heredoc, pipe, wrapper and nesting forms.

The generator does not know how many lines a command writes. Only Bash does.
"""

import difflib
import random
import shlex

# Harmless even if a shell ran them, and each a trap for a counter.
LINES = [
    "x = 1",
    "total = price * 2  # it's doubled",
    'print("a \\"quoted\\" word")',
    "",
    "",
    "    return items[0]",
    "\tindented_with_a_tab()",
    "  EOF",
    "EOF_MARK = 1",
    "text = 'python -c \"print(1)\"'",
    "if (a < b && c > d) { e | f; }",
    "shift = 1 << 4",
    "cost = '$5 and `ticks`'",
    "path = 'C:\\\\new\\\\table'",
    "pattern = '\\n'.join(parts)",
    "share = '100%s' % d",
    "name = 'é 日本 \u2028 ok'",
    "# cat > decoy.py <<END",
    "unbalanced = ')'",
    "opening = '('",
    "-- a comment",
    "esac_like; done_like",
]
DELIMITERS = ["EOF", "END", "PY", "_END_1", "END-OF.FILE"]


class Composer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.forms = set()
        self._serial = 0

    def pick(self, kind, choices):
        name = self.random.choice(list(choices))
        self.forms.add(f"{kind}: {name}")
        return choices[name]() if callable(choices[name]) else choices[name]

    def unique(self, prefix):
        self._serial += 1
        return f"{prefix}{self._serial}"

    def lines(self, most=12):
        body = self.random.choices(LINES, k=self.random.randint(0, most))
        body.insert(self.random.randint(0, len(body)), f"{self.unique('mark')} = 0")
        return body

    def quote(self, text):
        def backslashed(special, replacement=None):
            replacement = replacement or {}
            return "".join(replacement.get(c, "\\" + c) if c in special else c for c in text)

        half = len(text) // 2
        return self.pick(
            "quoting",
            {
                "single": "'" + text.replace("'", "'\\''") + "'",
                "double": '"' + backslashed('\\"$`') + '"',
                "ANSI-C": "$'" + backslashed("\\'\n\t", {"\n": "\\n", "\t": "\\t"}) + "'",
                "joined pieces": shlex.quote(text[:half]) + '""' + shlex.quote(text[half:]),
            },
        )

    def heredoc(self, lines):
        """The operator, and what must follow the end of its line."""
        word = self.random.choice(DELIMITERS)
        body = "".join(line + "\n" for line in lines)
        escaped = "".join("\\" + c if c in "\\$`" else c for c in body)
        tabbed = "".join(f"\t{line}\n" for line in lines)
        expanding = escaped + "a = '$HOME ${UNSET:-x} $((1 << 2)) $(basename /a/b)'\nb = \\\n  2\n"
        operator, text = self.pick(
            "heredoc",
            {
                "single-quoted": (f"<<'{word}'", body),
                "double-quoted": (f'<< "{word}"', body),
                "backslashed": (f"<<\\{word}", body),
                "bare": (f"<<{word}", escaped),
                "bare, with expansions": (f"<<{word}", expanding),
                "tab-stripped": (f"<<-'{word}'", tabbed + "\t"),
            },
        )
        return operator, f"\n{text}{word}"

    def printer(self, lines):
        """A command that prints the lines, as its own line and what must follow that."""
        text = "\n".join(lines)
        escaped = text.replace("\\", "\\\\").replace("\n", "\\n")

        def cat():
            operator, body = self.heredoc(lines)
            return f"cat {operator}", body

        return self.pick(
            "source",
            {
                "cat with a heredoc": cat,
                "cat with a here-string": lambda: (f"cat <<< {self.quote(text)}", ""),
                "echo": lambda: (f"echo {self.quote(' ' + text)}", ""),
                "echo -n": lambda: (f"echo -n {self.quote(' ' + text)}", ""),
                "echo -e": lambda: (f"echo -e {self.quote(' ' + escaped)}", ""),
                "printf, a format": lambda: (
                    f"printf -- {self.quote(escaped.replace('%', '%%'))}",
                    "",
                ),
                "printf, arguments": lambda: (
                    "printf '%s\\n' " + " ".join(map(self.quote, lines)),
                    "",
                ),
                "printf %b": lambda: (f"printf '%b\\n' {self.quote(escaped)}", ""),
                "group of echoes": lambda: (
                    "{ " + "".join(f"echo {self.quote(' ' + line)}; " for line in lines) + "}",
                    "",
                ),
            },
        )

    def wrapper(self):
        return self.pick(
            "wrapper",
            {
                "none": "",
                "assignment": "A=1 B='x y' ",
                "env": "env -u C A=1 ",
                "timeout": "timeout -k 5 20 ",
                "sudo": "sudo -u nobody ",
                "uv run": "uv run --with rich ",
                "nice and command": "command nice -n 1 ",
            },
        )

    def file_write(self):
        line, body = self.printer(self.lines())
        name = self.unique("file")
        target = self.random.choice([f"{name}.py", f"'{name} b.js'", f'"$PWD/{name}.py"'])
        redirect = self.pick(
            "to a file",
            {
                ">": f"> {target}",
                ">>": f">>{target}",
                ">| and 2>&1": f">| {target} 2>&1",
                "&>": f"&> {target}",
                "a descriptor": f"3> {target} >&3",
                "pipe to tee": lambda: f"| {self.wrapper()}tee -a {target} >/dev/null",
                "pipe through cat": f"2>&1 | cat - > {target}",
            },
        )
        return f"{line} {redirect}", body

    def tee_write(self):
        operator, body = self.heredoc(self.lines())
        target = self.unique("file") + ".py"
        orders = {
            "tee, heredoc last": f"{target} {operator}",
            "tee, heredoc first": f"{operator} {target}",
        }
        return f"{self.wrapper()}tee {self.pick('to a file', orders)}", body

    def program(self):
        name, option, stdin = self.pick(
            "interpreter",
            {
                "python": ("python3", "-c", "-"),
                "python, with options": ("python -u -W ignore", "-Bc", ""),
                "node": ("node", "--eval", ""),
                "ruby": ("ruby -w", "-e", "-"),
                "perl": ("perl", "-le", ""),
                "php": ("php", "-r", ""),
            },
        )
        lines = self.lines()
        text, variable = "\n".join(lines), self.unique("CODE")
        run = self.wrapper() + name

        def on_stdin(after):
            operator, body = self.heredoc(lines)
            return f"{run} {stdin} {operator}{after}", body

        def piped():
            line, body = self.printer(lines)
            return f"{line} | {run} {stdin}", body

        def substituted():
            operator, body = self.heredoc(lines)
            return f'{run} {option} "$(cat {operator}{body}\n)"', ""

        def with_data():
            operator, body = self.heredoc(self.lines())
            return f"{run} {option} {self.quote(' ' + text)} {operator}", body

        def argument(before="", after=""):
            return f"{before} {option} {self.quote(f' {text}')}{after}", ""

        return self.pick(
            "program",
            {
                "an argument": lambda: argument(run),
                "an argument, data on stdin": with_data,
                "a heredoc": lambda: on_stdin(""),
                "a heredoc, then a pipe": lambda: on_stdin(" 2>&1 | tail -3"),
                "a here-string": lambda: (f"{run} {stdin} <<< {self.quote(text)}", ""),
                "a pipe": piped,
                "a substituted heredoc": substituted,
                "a variable": lambda: (
                    f'{{ {variable}={self.quote(" " + text)}; {run} {option} "${variable}"; }}',
                    "",
                ),
                "behind xargs": lambda: argument(f"echo a | xargs {name}"),
                "behind find": lambda: argument(f"find . -maxdepth 0 -exec {name}", " \\;"),
            },
        )

    def sed(self):
        script = self.quote(
            f"1a\\\n{self.unique('mark')}" + "\\\nx = 1" * self.random.randint(0, 4)
        )
        second = f"'s/{self.unique('a')}/b/'"
        forms = {
            "-i": f"-i {script}",
            "-i.bak with two -e": f"-i.bak -e {script} -e {second}",
            "--in-place last": f"-E {script} --in-place",
            "-n, which only prints": f"-n {script}",
        }
        return f"{self.wrapper()}sed {self.pick('sed', forms)} existing.py", ""

    def patch(self):
        old, new = ([line + "\n" for line in self.lines()] for _ in range(2))
        diff = "".join(difflib.unified_diff(old, new, "a/x.py", "b/x.py")).split("\n")[:-1]
        word, body = "<<'DIFF'", "\n" + "\n".join(diff) + "\nDIFF"
        forms = {"git apply": f"git apply {word}", "patch": f"cat {word} | patch -p1"}
        return self.pick("diff", forms), body

    def no_write(self):
        lines = self.lines()

        def fed_to(command):
            line, body = self.printer(lines)
            return f"{line} {command}", body

        def message():
            operator, body = self.heredoc(lines)
            return f'git commit -m "$(cat {operator}{body}\n)"', ""

        return self.pick(
            "not a write",
            {
                "commit message": message,
                "brief on stdin": lambda: fed_to("| codex exec -"),
                "brief as an argument": lambda: (
                    f"codex exec {self.quote(chr(10).join(lines))}",
                    "",
                ),
                "data for a script": lambda: fed_to("| python3 tool.py -c settings.toml"),
                "data for a module": lambda: fed_to("| python3 -m json.tool"),
                "only printed": lambda: fed_to(""),
                "to standard error": lambda: fed_to(">&2"),
                "discarded": lambda: fed_to("> /dev/null"),
                "a search for a marker": ("grep -c \"python -c\" existing.py | grep '<<EOF'", ""),
            },
        )

    def statement(self):
        kinds = [self.file_write, self.tee_write, self.program, self.sed, self.patch, self.no_write]
        (kind,) = self.random.choices(kinds, weights=(5, 1, 5, 1, 1, 3))
        return kind()

    def line(self):
        """One line of statements, followed by their heredocs."""
        first, body = self.statement()

        def pair():
            second, more = self.statement()
            return f"{first}; {second}{body}{more}"

        return self.pick(
            "line",
            {
                "alone": first + body,
                "after &&": f"mkdir -p src && {first}{body}",
                "before ;": f"{first}; ls{body}",
                "before a comment": f"{first} # it's > done <<X{body}",
                "in the background": f"{first} &{body}\nwait",
                "continued": f"true && \\\n  {first}{body}",
                "two on a line": pair,
            },
        )

    def script(self, depth=0):
        inner = "\n".join(self.line() for _ in range(self.random.choice((1, 1, 2, 3))))
        if depth < 2 and self.random.random() < 0.3:
            inner += "\n" + self.script(depth + 1)
        name = self.unique("N")
        return self.pick(
            "nesting",
            {
                "none": inner,
                "subshell": f"(cd . && true\n{inner}\n)",
                "group": f"{{\n{inner}\n}}",
                "if": f"if [[ -d . && 2 > 1 ]]; then\n{inner}\nelse ls; fi",
                "for": f"for item in one; do\n{inner}\ndone",
                "case": f"case x in\n  y|z) ls ;;\n  (x)\n{inner}\n;;\nesac",
                "function": f"{name}() {{\n{inner}\n}}\n{name}",
                "substitution": f"{name}=$(\n{inner}\n)",
                "bash -c": lambda: f"bash -c {self.quote(inner)}",
                "bash heredoc": f"bash -u <<'{name}'\n{inner}\n{name}",
                "eval": lambda: f"eval {self.quote(inner)}",
            },
        )


def compose(seed):
    """Return a command and the names of the forms in it."""
    composer = Composer(seed)
    return composer.script(), composer.forms
