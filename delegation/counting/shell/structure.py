"""Walk a command's structure as the shell would: lists, pipes, redirects and functions."""

from delegation.counting.paths import resolve
from delegation.counting.shell import bash
from delegation.counting.shell.arguments import ExpandedText
from delegation.counting.shell.expansion import ShellState
from delegation.counting.shell.tree import Command, Pipeline, Redirect, Substitution
from delegation.counting.writes import Write, check_nesting_limit

_DEVICES = {"/dev/stdin": "0", "/dev/stdout": "1", "/dev/stderr": "2"}
_MAX_PATH = 1024
# Of the budget, so that functions that call each other cannot run on and on.
_COMMAND_COST = 150


class Stream:
    """A pipe, a terminal or, with a `path`, a file: the typed text that was sent to it."""

    __slots__ = ("path", "reader", "texts")

    def __init__(self, texts: list[ExpandedText] | None = None, path: str = "") -> None:
        self.texts = texts or []
        self.path = path
        # The commands of `>(...)`.
        self.reader: list[Pipeline] = []

    def drain(self) -> list[ExpandedText]:
        texts, self.texts = self.texts, []
        return texts


Streams = dict[str, Stream]


class Walker:
    """Connects the streams. A subclass says what programs do with them."""

    def __init__(self, cwd: str, size: int) -> None:
        self.writes: list[Write] = []
        self._typed: list[ExpandedText] = []
        self._scope = ShellState(cwd, size, self._substitute)
        self._functions: dict[str, list[Pipeline]] = {}
        self._uncalled: dict[str, list[Pipeline]] = {}
        self._left_open: list[Stream] = []
        self._depth = 0
        self._background = False
        self._terminal = Stream()
        self._streams: Streams = {"0": self._terminal, "1": Stream(), "2": Stream()}

    def walk(self, command: str, dialect: str) -> None:
        self._run_script(command, dialect)
        # `trap` and `xargs` call functions out of sight, and their text was typed all the same.
        while self._uncalled:
            self._run_list(self._uncalled.popitem()[1])
        self._close(self._left_open)
        # It refers back to us, which would leave the whole tree to the garbage collector.
        del self._scope

    def _run_program(self, argv: list[ExpandedText]) -> None:
        raise NotImplementedError

    def _count_file(self, texts: list[ExpandedText], paths: tuple[str, ...]) -> None:
        raise NotImplementedError

    def _run_script(self, script: str, dialect: str = "bash") -> None:
        self._scope.spend(4 * len(script))
        if dialect == "powershell":
            from delegation.counting.shell import powershell

            self._run_apart(powershell.parse(script, self._depth))
        else:
            self._run_apart(bash.parse(script, self._depth))

    def _run_apart(self, pipelines: list[Pipeline], streams: Streams | None = None) -> None:
        """Run as a subshell does: its `cd` and redirects end with it."""
        cwd, outer = self._scope.cwd, self._streams
        self._streams = {**outer, **(streams or {})}
        self._run_list(pipelines)
        self._scope.cwd, self._streams = cwd, outer

    def _run_list(self, pipelines: list[Pipeline]) -> None:
        self._descend()
        outer_background = self._background
        for pipeline in pipelines:
            self._background = outer_background or pipeline.background
            if len(pipeline.commands) == 1:
                self._run_command(pipeline.commands[0])
                continue
            source = self._streams["0"]
            for command in pipeline.commands:
                sink = self._streams["1"] if command is pipeline.commands[-1] else Stream()
                self._run_apart([Pipeline([command])], {"0": source, "1": sink})
                source = sink
        self._background = outer_background
        self._depth -= 1

    def _descend(self) -> None:
        self._depth += 1
        check_nesting_limit(self._depth)

    def _substitute(self, part: Substitution) -> list[ExpandedText] | None:
        """Return the typed text that it prints, or None if it wrote something itself."""
        written, output = len(self.writes), Stream()
        self._run_apart(part.body, {"1": output})
        return output.texts or (None if len(self.writes) > written else [])

    def _run_command(self, command: Command) -> None:
        scope = self._scope
        scope.spend(_COMMAND_COST)
        if command.defines and command.body:
            self._functions[command.defines] = self._uncalled[command.defines] = command.body
            return
        for name, word in command.assignments:
            scope.assign(name, scope.expand(word))
        argv = scope.arguments(command.words)
        outer = self._streams
        self._streams = dict(outer) if command.redirects else outer
        opened = [self._redirect(redirect) for redirect in command.redirects]
        if len(argv) == 1 and argv[0].value == "exec":
            self._left_open += opened
            return
        if argv and argv[0].value in self._functions:
            self._call(argv[0].value, argv[1:])
        elif command.body is None:
            self._run_program(argv)
        elif command.subshell:
            self._run_apart(command.body)
        else:
            self._run_list(command.body)
        if command.redirects:
            self._streams = outer
            self._close(opened)

    def _redirect(self, redirect: Redirect) -> Stream:
        """Point a descriptor somewhere, and return the stream if that opened one."""
        operator, word, stream = redirect.operator, redirect.word, Stream()
        if word.parts and isinstance(first := word.parts[0], Substitution) and first.kind == ">":
            stream.reader = first.body
            self._streams[redirect.descriptor] = stream
            return stream
        text = self._scope.expand(word)
        alias = text.value if operator[-1] == "&" else _DEVICES.get(text.value, "")
        if operator.startswith("<<"):
            text.origin = "here-string" if operator == "<<<" else "heredoc"
            text.value += "\n" if operator == "<<<" else ""
            self._typed.append(text)
            stream.texts = [text]
        elif alias.isdigit() or alias == "-":
            self._streams[redirect.descriptor] = self._streams.get(alias, stream)
            return Stream()
        elif operator == "<":
            stream.texts = [text] if text.is_file else []
        else:
            stream.path = self._file(text)
        self._streams[redirect.descriptor] = stream
        return stream

    def _close(self, streams: list[Stream]) -> None:
        for stream in streams:
            if stream.reader:
                self._run_apart(stream.reader, {"0": Stream(stream.drain())})
            elif stream.path:
                self._count_file(stream.drain(), (stream.path,))

    def _file(self, name: ExpandedText) -> str:
        """Return the path of a file, or nothing for a device."""
        if name.is_file or not name.value or name.value.startswith("/dev/"):
            return name.value if name.value.startswith("/dev/shm/") else ""
        # Anything longer, or with a line break, is misplaced text and must not be stored.
        is_path = len(name.value) < _MAX_PATH and "\n" not in name.value
        return resolve(name.value if is_path else "$…", self._scope.cwd)[:_MAX_PATH]

    def _call(self, function: str, arguments: list[ExpandedText]) -> None:
        self._uncalled.pop(function, None)
        for number, argument in enumerate(arguments[:9], 1):
            self._scope.assign(str(number), argument)
        # Taken out while it runs, so that recursion ends.
        body = self._functions.pop(function)
        self._run_list(body)
        self._functions[function] = body
