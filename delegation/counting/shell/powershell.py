"""Parse PowerShell into the tree that Bash gives, so that one analysis counts both.

A literal becomes `printf`, and a cmdlet that writes becomes `tee` or a redirect.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from delegation.counting.shell.tree import (
    REPLACE,
    Command,
    Part,
    Pipeline,
    Redirect,
    Substitution,
    Variable,
    Word,
)
from delegation.counting.writes import check_nesting_limit, check_piece_limit

_TOKEN = re.compile(
    r"""(?P<skip>[ \t\r]++|`\r?\n|<\#.*?(?:\#>|\Z)|\#[^\n]*+)
    |@'[ \t\r]*+(?P<here>\n.*?)??\r?(?:\n'@|\Z)
    |@"[ \t\r]*+(?P<expanding_here>\n.*?)??\r?(?:\n"@|\Z)
    |'(?P<single>(?:[^']++|'')*+)'?
    |"(?P<double>(?:[^"`]++|`.?|"")*+)"?
    |(?P<redirect>[\d*]?>>?(?:&\d)?)
    |(?P<operator>&&|\|\||[$@]?[({]|[\n;|)},=&])
    |(?P<bare>(?:\$\{[^}\n]{0,200}\}|[^\s;|(){},=&>'"])++|.)""",
    re.VERBOSE | re.DOTALL,
)
_EXPANSION = re.compile(r"""`(.)|("")|\$\{?((?:env:)?\w+)\}?""", re.DOTALL | re.IGNORECASE)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "0": ""}
_DOTNET_WRITE = re.compile(r"\[(?:system\.)?io\.file\]::(?:write|append)all(?:text|lines)")
_WRITERS = frozenset(
    ("set-content", "add-content", "ac", "out-file", "tee-object", "tee", "new-item", "ni")
)
_SWITCHES = ("-append", "-force", "-nonewline", "-noclobber", "-passthru", "-asbytestream")
_REPLACES = ("-replace", "-creplace", "-ireplace")
_FOR_EACH = ("foreach-object", "foreach", "%")
_RENAMED = {"set-location": "cd", "push-location": "pushd", "out-string": "cat", "cat": "type"}


class _Item:
    """One argument: a word or an array of them. `bare` is its lower-case text if unquoted."""

    def __init__(self, word: Word, bare: str = "") -> None:
        self.words = [word]
        self.bare = bare


def parse(script: str, depth: int = 0) -> list[Pipeline]:
    return _Parser(script).read_list(depth)


def _tokens(script: str) -> Iterator[re.Match[str]]:
    for number, token in enumerate(_TOKEN.finditer(script)):
        check_piece_limit(number)
        if token.lastgroup != "skip":
            yield token


class _Parser:
    def __init__(self, script: str) -> None:
        self._tokens = _tokens(script)
        # Of the token that ended the latest command, such as a closing bracket.
        self._end = 0

    def read_list(self, depth: int) -> list[Pipeline]:
        """Read statements up to a closing bracket or the end."""
        check_nesting_limit(depth)
        pipelines: list[Pipeline] = []
        commands: list[Command] = []
        variable = ""
        while True:
            items, redirects, end = self._read_command(depth, pipelines)
            if end == "=" and items:
                variable = items[-1].bare.rpartition("$")[2].upper()
                continue
            if items:
                commands.append(_translate(items, redirects, is_first=not commands))
            if end == "|" or (end == "\n" and commands and not items):
                continue
            if commands:
                pipeline = Pipeline(commands)
                pipelines.append(_assignment(variable, pipeline) if variable else pipeline)
            commands, variable = [], ""
            if not end or (depth and end in ")}"):
                return pipelines

    def _read_command(
        self, depth: int, blocks: list[Pipeline]
    ) -> tuple[list[_Item], list[Redirect], str]:
        """Read up to the token that ends a command. Script blocks are added to `blocks`."""
        items: list[_Item] = []
        redirects: list[Redirect] = []
        pending, word_end, previous = "", -1, ""
        for token in self._tokens:
            kind, text = token.lastgroup, token[0]
            method, previous = previous.lower(), text
            is_call = text == "(" and items and token.start() == word_end
            if is_call and method.endswith((".replace", "::replace")):
                _call_replace(items[-1], method, _arguments(self.read_list(depth + 1)))
                word_end = self._end
                continue
            if text == "&" or (text == "\n" and pending == ","):
                continue
            if kind == "redirect" or text == ",":
                pending = "" if "&" in text else text
                continue
            if text == "=" and not (len(items) == 1 and "$" in items[0].bare):
                item = _Item(Word(["="]))
            elif kind == "bare":
                item = _Item((_untyped if text[0] == "$" else Word)(_parts(token)), text.lower())
            elif kind != "operator":
                item = _Item(Word(_parts(token)))
            elif text == "{" and len(items) == 1 and items[0].bare in _FOR_EACH:
                items[0] = _Item(_output_of(self.read_list(depth + 1)))
                items.append(_Item(Word([]), "-join"))
                continue
            elif text[-1] == "{":
                blocks += self.read_list(depth + 1)
                continue
            elif text[-1] == "(":
                item = _Item(_output_of(self.read_list(depth + 1)))
            else:
                self._end = token.end()
                return items, redirects, text
            if pending == "," and items:
                items[-1].words += item.words
            elif ">" in pending:
                target = Word(["/dev/null"]) if item.bare == "$null" else item.words[0]
                redirects.append(Redirect(pending.strip(">*"), ">", target))
            elif items and token.start() == word_end and kind != "operator":
                # A method call such as `.Trim()` leaves the lines as they are.
                if not item.bare.startswith("."):
                    items[-1].words[-1].parts += item.words[0].parts
            elif items and text == "(" and token.start() == word_end and not items[-1].bare:
                pass
            else:
                items.append(item)
            pending, word_end = "", self._end if text[-1] == "(" else token.end()
        return items, redirects, ""


def _parts(token: re.Match[str]) -> list[Part]:
    kind = token.lastgroup or "here"
    text = token[kind] or ""
    if kind.endswith("here"):
        text = text[1:]
    if kind in ("here", "single"):
        return [text.replace("''", "'") if kind == "single" else text]
    pieces = _EXPANSION.split(text)
    parts: list[Part] = [pieces[0]]
    for index in range(1, len(pieces), 4):
        escaped, quotes, name, literal = pieces[index : index + 4]
        if name:
            parts.append(Variable(name.upper().removeprefix("ENV:"), True))
        else:
            parts.append('"' if quotes else _ESCAPES.get(escaped, escaped))
        parts.append(literal)
    return parts


def _program(*words: str | Word) -> Command:
    return Command([_untyped([word]) if isinstance(word, str) else word for word in words])


def _untyped(parts: list[Part]) -> Word:
    """Make a word with no text of its own, which counts only the typed text that it expands to."""
    word = Word(parts)
    word.counted = True
    return word


def _print(words: list[Word]) -> Command:
    return _program("printf", "%s\\n", *words)


def _output_of(pipelines: list[Pipeline]) -> Word:
    return _untyped([Substitution("$", pipelines, True)])


def _arguments(inside: list[Pipeline]) -> list[Word]:
    """Return a method's arguments, which were read as one printed array."""
    words = inside[0].commands[0].words if inside else []
    return words[2:] if words and words[0].parts == ["printf"] else words


def _replaced(subject: Word, replacement: list[Word]) -> Word:
    return _output_of([Pipeline([_program(REPLACE, subject, *replacement)])])


def _call_replace(item: _Item, method: str, arguments: list[Word]) -> None:
    """Handle `$text.Replace(old, new)` or `[regex]::Replace(...)` at the item's end."""
    subject = item.words[-1]
    if method.endswith("::replace") and arguments:
        subject, *arguments = arguments
    elif method[0] == "$":
        # The method's name was read as a part of the word.
        subject.parts = subject.parts[:-1]
    item.words[-1], item.bare = _replaced(subject, arguments[1:2]), ""


def _assignment(variable: str, value: Pipeline) -> Pipeline:
    command = Command()
    command.assignments.append((variable, _output_of([value])))
    return Pipeline([command])


def _translate(items: list[_Item], redirects: list[Redirect], is_first: bool) -> Command:
    name, arguments = items[0].bare, items[1:]
    words = [word for item in arguments for word in item.words]
    if name in _WRITERS:
        command = _write(name, arguments)
    elif _DOTNET_WRITE.fullmatch(name) and words:
        command = _write_dotnet(words[0])
    elif name in ("write-output", "echo", "write"):
        command = _print(
            [word for item in arguments if item.bare[:1] != "-" for word in item.words]
        )
    elif name == "join-path" and len(words) == 2:
        command = _print([Word([*words[0].parts, "/", *words[1].parts])])
    elif arguments and arguments[0].bare in _REPLACES:
        subject = items[0].words[0]
        for operator, operands in pairwise(arguments):
            if operator.bare in _REPLACES:
                subject = _replaced(subject, operands.words[1:2])
        command = _print([subject])
    elif name[:1] in ("", "$") and (arguments[0].bare == "-join" if arguments else is_first):
        command = _print(items[0].words)
    else:
        command = _program(_RENAMED.get(name, items[0].words[0]), *words)
    command.redirects += redirects
    return command


def _write(cmdlet: str, arguments: list[_Item]) -> Command:
    named: dict[str, _Item] = {}
    positional: list[_Item] = []
    remaining = iter(arguments)
    for item in remaining:
        if not item.bare.startswith("-"):
            positional.append(item)
        elif ":" not in item.bare and not any(name.startswith(item.bare) for name in _SWITCHES):
            named[item.bare] = next(remaining, item)
    keys = ("-path", "-literalpath", "-filepath", "-name")
    path = next((named[key] for key in keys if key in named), None)
    path = path or (positional.pop(0) if positional else None)
    value = named.get("-value") or named.get("-inputobject")
    if positional and cmdlet.endswith(("content", "ac")):
        value = value or positional[0]
    tee = _program("tee", "--", *(path.words if path else ()))
    if value is None:
        return tee
    command = Command()
    command.body = [Pipeline([_print(value.words), tee])]
    return command


def _write_dotnet(call: Word) -> Command:
    """Translate `[IO.File]::WriteAllText(path, text)` to a command."""
    inside = call.parts[0]
    values = _arguments(inside.body) if isinstance(inside, Substitution) else []
    command = _print(values[1:2])
    command.redirects += [Redirect("", ">", path) for path in values[:1] if values[1:]]
    return command
