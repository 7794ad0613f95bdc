"""Read a simple command's arguments: look through wrappers and find typed programs."""

import re

from delegation.counting.shell import programs
from delegation.counting.shell.programs import OptionSpec
from delegation.counting.shell.tree import Word
from delegation.counting.writes import MAX_NESTING, LimitError

STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0")

_FIRST_WORDS = {name.split()[0] for name in (*programs.WRAPPERS, *programs.DASHED_WRAPPERS)}
# A lone `r` is more often a word than the language.
_RUN_PROGRAMS = {*programs.INTERPRETERS, *programs.NESTED_SHELLS, "pwsh", "powershell"} - {"r"}
_ASSIGNMENT = re.compile(r"\w++=")
# Apart, each starting with plain letters, they are searched for ten times faster than as one.
_FILE_WRITES = (
    r"""open\b[^\n]{0,200}?[,(]\s*+(?:mode\s*+=\s*+)?["'](?:(?:[wax]|r[bt]?\+)[bt+]*["']|>)""",
    r"write(?:_text|_bytes|(?:Text)?File|Lines)",
    r"\.(?:(?<=File\.)|(?<=IO\.)|(?<=Bun\.))(?:bin)?write\b",
    r"inplace\s*+=\s*+(?:True|1)",
    r"appendFile",
    r"createWriteStream",
    r"file_put_contents",
)


class ExpandedText:
    """An expanded word or a piece of output, with the typed words that it came from."""

    __slots__ = ("is_file", "origin", "value", "words")

    def __init__(self, value: str, words: list[Word], origin: str = "") -> None:
        self.value = value
        self.words = words
        self.origin = origin
        # True for `<(...)`, whose value is the file's content and not its name.
        self.is_file = False

    @property
    def counted(self) -> bool:
        return all(word.counted for word in self.words)

    def suffix(self, start: int) -> ExpandedText:
        return ExpandedText(self.value[start:], self.words)


class ParsedArguments:
    """Arguments sorted into options with their values, typed programs and operands."""

    __slots__ = ("operands", "options", "programs")

    def __init__(
        self, arguments: list[ExpandedText], spec: OptionSpec, anywhere: bool = False
    ) -> None:
        """Parse arguments. Options end at the first operand unless `anywhere`, as in GNU's."""
        self.options: dict[str, str] = {}
        self.programs: list[ExpandedText] = []
        self.operands: list[ExpandedText] = []
        index = 0
        while index < len(arguments) and not (spec.program == {"-c"} and self._is_complete()):
            argument = arguments[index]
            index += 1
            word = argument.value
            if word == "--":
                break
            if (word[:1] != "-" and word not in spec.valued) or word == "-" or argument.is_file:
                self.operands.append(argument)
                if not anywhere:
                    break
                continue
            option, value = self._split(argument, spec)
            following = arguments[index] if index < len(arguments) else None
            # In `node -p -e CODE`, the first option takes no value.
            takes_next = following and option in spec.valued and following.value not in spec.program
            if value is None and takes_next:
                value = following
                index += 1
            self.options[option] = value.value if value else ""
            if value and option in spec.program:
                self.programs.append(value)
        self.operands += arguments[index:]

    def _is_complete(self) -> bool:
        """Say whether the rest belongs to another program, as after Python's `-c` or `-m`."""
        return "-c" in self.options or "-m" in self.options

    def _split(self, argument: ExpandedText, spec: OptionSpec) -> tuple[str, ExpandedText | None]:
        word = argument.value
        if word in spec.valued:
            return word, None
        if word.startswith("--"):
            option, equals, _ = word.partition("=")
            return option, argument.suffix(len(option) + 1) if equals else None
        for end, letter in enumerate(word[1:], 2):
            option = "-" + letter
            if option in spec.valued or option in spec.attached:
                return option, argument.suffix(end) if word[end:] else None
            self.options[option] = ""
        return word[:2], None


def program_name(word: str) -> str:
    """Reduce `/opt/bin/Python3.12.exe` or `$PYTHON` to `python`."""
    name = word.replace("\\", "/").rpartition("/")[2].lower().lstrip("$")
    name = name[:-4] if name.endswith((".exe", ".bat", ".cmd")) else name
    return name.rstrip("0123456789.") or name


def strip_wrapper(argv: list[ExpandedText]) -> tuple[str, list[ExpandedText], list[str]]:
    """Return the name and the words of the command that wrappers run, and the wrappers.

    Each wrapper is also listed with each of its options.
    """
    wrappers: list[str] = []
    for _ in range(MAX_NESTING):
        first = program_name(argv[0].value) if argv else ""
        if first not in _FIRST_WORDS:
            return first, argv, wrappers
        words = [first, *(argument.value for argument in argv[1:3])]
        if words[0] in programs.DASHED_WRAPPERS:
            dashes = [index for index, argument in enumerate(argv) if argument.value == "--"]
            argv = argv[dashes[0] + 1 :] if dashes else []
            continue
        names = (" ".join(words[:length]) for length in (3, 2, 1))
        name = next((name for name in names if name in programs.WRAPPERS), None)
        if name is None:
            return first, argv, wrappers
        spec, skipped = programs.WRAPPERS[name]
        parsed = ParsedArguments(argv[name.count(" ") + 1 :], spec)
        wrappers += [name, *(f"{name} {option}" for option in parsed.options)]
        rest = parsed.operands
        while skipped < len(rest) and _ASSIGNMENT.match(rest[skipped].value):
            skipped += 1
        argv = rest[skipped:]
        if name == "command" and parsed.options.keys() & {"-v", "-V"}:
            argv = []
        elif name == "uv run" and argv and argv[0].value == "-":
            argv = [ExpandedText("python", []), *argv]
    raise LimitError(f"a command behind more than {MAX_NESTING} wrappers")


def wrapped_interpreter(arguments: list[ExpandedText]) -> list[ExpandedText]:
    """Return the arguments from the first that names an interpreter or a shell."""
    before = ""
    for index, argument in enumerate(arguments):
        name = program_name(argument.value) if len(argument.value) < 200 else ""
        if name in _RUN_PROGRAMS and " " not in argument.value.rpartition("/")[2]:
            # `--lang python` is an option's value, unless a program follows it.
            is_value = before[:1] == "-" and before != "--" and not arguments[index + 1 :]
            return [] if is_value else arguments[index:]
        before = argument.value
    return []


def find_exec_commands(arguments: list[ExpandedText]) -> list[list[ExpandedText]]:
    """List the commands that `find` is told to run."""
    commands: list[list[ExpandedText]] = []
    inside = False
    for argument in arguments:
        if inside and argument.value not in (";", "+"):
            commands[-1].append(argument)
        elif inside := argument.value in ("-exec", "-execdir", "-ok", "-okdir"):
            commands.append([])
    return commands


def interpreter_arguments(name: str, arguments: list[ExpandedText]) -> ParsedArguments:
    spec = programs.INTERPRETERS[name]
    parsed = ParsedArguments(arguments, spec)
    action = parsed.operands[0].value if parsed.operands and name in ("deno", "bun") else ""
    if action in ("run", "eval"):
        parsed = ParsedArguments(parsed.operands[1:], spec)
        if action == "eval":
            parsed.programs = parsed.operands[:1]
    return parsed


def runs_a_named_program(name: str, parsed: ParsedArguments) -> bool:
    """Say whether an option, such as `python -m`, makes standard input mere data."""
    options = {"php": ("-f", "-l"), "r": ("-f", "--file"), "perl": (), "ruby": ()}
    return not parsed.options.keys().isdisjoint(options.get(name, ("-m", "--test")))


def sed_in_place(arguments: list[ExpandedText]) -> ParsedArguments | None:
    """Sort the arguments of `sed -i` into scripts and files. Any other `sed` only prints."""
    # BSD sed takes the backup suffix as a word of its own.
    arguments = [
        argument
        for before, argument in zip([ExpandedText("", []), *arguments], arguments, strict=False)
        if not (before.value[:1] == "-" and before.value[-1] in "iI" and _is_suffix(argument.value))
    ]
    parsed = ParsedArguments(arguments, programs.SED, anywhere=True)
    if parsed.options.keys().isdisjoint(("-i", "-I", "--in-place")):
        return None
    if not parsed.programs and parsed.options.keys().isdisjoint(("-f", "--file")):
        parsed.programs, parsed.operands = parsed.operands[:1], parsed.operands[1:]
    return parsed


def _is_suffix(word: str) -> bool:
    return not word or (word[0] == "." and word[1:].isalnum())


def shows_a_file_write(program: str) -> bool:
    return any(re.search(pattern, program) for pattern in _FILE_WRITES)
