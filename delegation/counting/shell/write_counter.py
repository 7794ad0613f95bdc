"""What each program does with the typed text that reaches it, and the count that follows."""

from delegation.counting.paths import MKTEMP, resolve
from delegation.counting.shell import echo_printf, programs
from delegation.counting.shell.arguments import (
    STANDARD_INPUT,
    ExpandedText,
    ParsedArguments,
    find_exec_commands,
    interpreter_arguments,
    runs_a_named_program,
    sed_in_place,
    shows_a_file_write,
    strip_wrapper,
    wrapped_interpreter,
)
from delegation.counting.shell.structure import Stream, Walker
from delegation.counting.shell.tree import REPLACE
from delegation.counting.text import count_lines, count_program_lines
from delegation.counting.writes import Write

_NO_OPTIONS = programs.OptionSpec()


class Invocation:
    """A program that the command starts, seen through its wrappers."""

    __slots__ = ("argv", "background", "inherits_stdin", "wrappers")

    def __init__(
        self, argv: list[str], wrappers: list[str], background: bool, inherits_stdin: bool
    ) -> None:
        self.argv = argv
        self.wrappers = wrappers
        self.background = background
        self.inherits_stdin = inherits_stdin


class Analysis(Walker):
    """What one command writes, what else it types, and which programs it starts."""

    def __init__(self, command: str, cwd: str, dialect: str) -> None:
        super().__init__(cwd, len(command))
        self.invocations: list[Invocation] = []
        self.walk(command, dialect)

    def uncounted(self) -> list[tuple[str, int, str]]:
        """List typed text that does not count: how it was typed, its lines, and what read it."""
        texts = [text for text in self._typed if text.value and not text.words[0].counted]
        return [(text.origin, count_lines(text.value), text.words[0].reader) for text in texts]

    def _run_program(self, argv: list[ExpandedText]) -> None:
        name, argv, wrappers = strip_wrapper(argv)
        if not argv:
            return
        arguments = argv[1:]
        values = [argument.value for argument in arguments]
        stdin = Stream() if "xargs" in wrappers else self._streams["0"]
        self.invocations.append(
            Invocation([name, *values], wrappers, self._background, stdin is self._terminal)
        )
        if name in ("echo", "printf"):
            self._print(name, argv, values)
        elif name == "cat":
            self._send(self._inputs(ParsedArguments(arguments, _NO_OPTIONS, True).operands, stdin))
        elif name == "tee":
            self._tee(arguments, stdin)
        elif name in ("dd", "cp", "install"):
            self._copy(name, arguments, stdin)
        elif name == REPLACE:
            fresh = (text for text in arguments if text.value and not text.counted)
            self._send(
                [ExpandedText(text.value + "\n", text.words, "replacement") for text in fresh]
            )
        elif name in programs.INTERPRETERS:
            self._interpret(name, interpreter_arguments(name, arguments), stdin)
        elif name in ("sed", "gsed") and (parsed := sed_in_place(arguments)):
            from_stdin = parsed.options.get("-f") in STANDARD_INPUT
            self._count_program("sed", stdin.drain() if from_stdin else [], parsed, in_place=True)
        elif name == "find":
            self._descend()
            for command in find_exec_commands(arguments):
                self._run_program(command)
            self._depth -= 1
        elif not (
            self._run_nested_shell(name, arguments, stdin)
            or self._apply_patch(name, arguments, stdin)
            or self._run_builtin(name, arguments, stdin)
        ):
            self._note_reader(name, [*arguments, *stdin.texts])
            if name not in programs.TAKE_NAMES and (inner := wrapped_interpreter(arguments)):
                self._descend()
                self._run_program(inner)
                self._depth -= 1

    def _print(self, name: str, argv: list[ExpandedText], values: list[str]) -> None:
        variable = values[1] if name == "printf" and values[:1] == ["-v"] and values[1:] else ""
        if name == "echo":
            value = echo_printf.echo(values)
        else:
            value = echo_printf.printf(values[2:] if variable else values, self._scope.budget)
        self._scope.spend(len(value))
        text = ExpandedText(value, [word for argument in argv for word in argument.words], name)
        if variable:
            self._scope.assign(variable, text)
        else:
            self._typed.append(text)
            self._send([text])

    def _send(self, texts: list[ExpandedText]) -> None:
        self._scope.spend(len(texts))
        self._streams["1"].texts += texts

    def _inputs(self, operands: list[ExpandedText], stdin: Stream) -> list[ExpandedText]:
        """Return the typed text that a program reads from these files, or else standard input."""
        texts = [] if operands else stdin.drain()
        for operand in operands:
            if operand.is_file:
                texts.append(operand)
            elif operand.value in STANDARD_INPUT:
                texts += stdin.drain()
        return texts

    def _tee(self, arguments: list[ExpandedText], stdin: Stream) -> None:
        files = [
            self._file(name) for name in ParsedArguments(arguments, _NO_OPTIONS, True).operands
        ]
        texts = stdin.drain()
        if any(files):
            self._count_file(texts, tuple(filter(None, (*files, self._streams["1"].path))))
        self._send(texts)

    def _copy(self, name: str, arguments: list[ExpandedText], stdin: Stream) -> None:
        if name == "dd":
            named = {argument.value[:3]: argument.suffix(3) for argument in arguments}
            sources, target = [named["if="]] if "if=" in named else [], named.get("of=")
        else:
            operands = ParsedArguments(arguments, programs.COPY, anywhere=True).operands
            if len(operands) < 2:
                return
            sources, target = operands[:-1], operands[-1]
        texts = self._inputs(sources, stdin)
        if target is None or target.value == "/dev/stdout":
            self._send(texts)
        elif path := self._file(target):
            self._count_file(texts, (path,))

    def _interpret(self, name: str, parsed: ParsedArguments, stdin: Stream) -> None:
        reads_input = not parsed.programs and not runs_a_named_program(name, parsed)
        piped = self._inputs(parsed.operands[:1], stdin) if reads_input else []
        self._count_program(
            name, piped, parsed, name in ("perl", "ruby") and "-i" in parsed.options
        )
        self._note_reader(name, stdin.drain())

    def _note_reader(self, name: str, texts: list[ExpandedText]) -> None:
        words = [word for text in texts for word in text.words]
        self._scope.spend(len(words))
        for word in words:
            word.reader = name

    def _run_nested_shell(self, name: str, arguments: list[ExpandedText], stdin: Stream) -> bool:
        dialect, separator = "bash", " "
        if name in programs.NESTED_SHELLS or name in ("source", "."):
            parsed = ParsedArguments(arguments, programs.SHELL)
            script = parsed.operands[:1]
            if "-c" not in parsed.options:
                script = self._inputs([] if "-s" in parsed.options else script, stdin)
            separator = ""
        elif name == "eval":
            script = arguments
        elif name == "ssh":
            script = ParsedArguments(arguments, programs.SSH).operands[1:] or stdin.drain()
        elif name in ("pwsh", "powershell"):
            flags = [argument.value.lower() in ("-c", "-command") for argument in arguments]
            script = arguments[flags.index(True) + 1 :] if any(flags) else []
            if not script or script[0].value == "-":
                script = stdin.drain()
            dialect = "powershell"
        else:
            return False
        self._run_script(self._take(script, separator), dialect)
        return True

    def _apply_patch(self, name: str, arguments: list[ExpandedText], stdin: Stream) -> bool:
        cwd = self._scope.cwd
        if arguments and arguments[0].value == programs.RUN_AS_PATCH:
            name, arguments = "apply_patch", arguments[1:]
        if name == "git":
            git = ParsedArguments(arguments, programs.GIT)
            if not git.operands or git.operands[0].value != "apply":
                return False
            cwd, arguments = resolve(git.options.get("-C", "."), cwd), git.operands[1:]
        elif name != "patch" and name not in programs.PATCH_TOOLS:
            return False
        from delegation.counting.patches import count_apply_patch, count_unified_diff

        if name in programs.PATCH_TOOLS:
            self.writes += count_apply_patch(self._take(arguments[:1] or stdin.drain()), cwd)
            return True
        flags = {argument.value for argument in arguments}
        if flags & {"--check", "--stat", "--numstat", "--dry-run"} and "--apply" not in flags:
            return False
        files = [argument for argument in arguments if argument.is_file]
        self.writes += count_unified_diff(self._take(self._inputs(files, stdin)), cwd)
        return True

    def _run_builtin(self, name: str, arguments: list[ExpandedText], stdin: Stream) -> bool:
        scope = self._scope
        if name in ("cd", "pushd"):
            folders = ParsedArguments(arguments, _NO_OPTIONS).operands or [ExpandedText("~", [])]
            previous = scope.variables.get("OLDPWD", ExpandedText("$OLDPWD", []))
            scope.assign("OLDPWD", ExpandedText(scope.cwd, []))
            scope.cwd = self._file(previous if folders[0].value == "-" else folders[0])
        elif name == "popd":
            scope.cwd = scope.variables.get("OLDPWD", ExpandedText(scope.cwd, [])).value
        elif name in ("export", "local", "declare", "readonly", "typeset"):
            for argument in arguments:
                variable, equals, _ = argument.value.partition("=")
                if equals:
                    scope.assign(variable, argument.suffix(len(variable) + 1))
        elif name == "read" and len(arguments) > 2 and arguments[-2].value == "" and stdin.texts:
            # `read -d '' NAME <<EOF` takes the whole text, less the blanks at its ends.
            text = stdin.drain()[0]
            scope.assign(arguments[-1].value, ExpandedText(text.value.strip(), text.words))
        elif name == "mktemp":
            self._send([ExpandedText(_temporary_name(arguments), [])])
        elif name == "pwd" and scope.cwd:
            self._send([ExpandedText(scope.cwd, [])])
        else:
            return False
        return True

    def _take(self, texts: list[ExpandedText], separator: str = "") -> str:
        """Join the texts that have not counted yet, and mark them so that they never do again."""
        self._scope.spend(sum(len(text.words) for text in texts))
        fresh = [text for text in texts if not text.counted]
        for text in fresh:
            for word in text.words:
                word.counted = True
        return separator.join(text.value for text in fresh)

    def _count_file(self, texts: list[ExpandedText], paths: tuple[str, ...]) -> None:
        if lines := count_lines(self._take(texts)):
            origin = texts[0].origin or "typed text"
            self.writes.append(
                Write("shell-file", lines, 0, paths, origin=origin, must_apply=False)
            )

    def _count_program(
        self, name: str, piped: list[ExpandedText], parsed: ParsedArguments, in_place: bool
    ) -> None:
        sources = [self._take(piped), *(self._take([program]) for program in parsed.programs)]
        if lines := sum(map(count_program_lines, sources)):
            files = [
                self._file(file) for file in parsed.operands if file.value != "{}" and in_place
            ]
            write = Write("inline", lines, 0, tuple(filter(None, files)), must_apply=False)
            write.origin = f"{name} program"
            write.visible = in_place or any(map(shows_a_file_write, sources))
            if not write.visible and (output := self._streams["1"].path):
                write.visible, write.paths = True, (output,)
            self.writes.append(write)


def _temporary_name(arguments: list[ExpandedText]) -> str:
    parsed = ParsedArguments(arguments, programs.OptionSpec("--suffix -p"), anywhere=True)
    folder, _, name = (parsed.operands[0].value if parsed.operands else "tmp").rpartition("/")
    folder = parsed.options.get("-p") or parsed.options.get("--tmpdir") or folder
    in_cwd = parsed.operands and parsed.options.keys().isdisjoint(("-t", "-p", "--tmpdir"))
    folder = (folder or ".") if (folder or in_cwd) and folder[:1] not in ("/", "$") else MKTEMP
    # The random part of `brief.XXXXXX` is no extension.
    return f"{folder}/{name.replace('.XXX', '-XXX')}{parsed.options.get('--suffix', '')}"
