"""The syntax tree that the Bash and PowerShell parsers both build."""

# No real program: it prints the typed text of a subject, and of what replaces a part of that.
REPLACE = "-replace"


class Variable:
    __slots__ = ("name", "operand", "quoted")

    def __init__(self, name: str, quoted: bool, operand: Word | None = None) -> None:
        self.name = name
        self.quoted = quoted
        # Whatever follows the name inside `${...}`.
        self.operand = operand


class Substitution:
    """`$(...)`, backticks, `<(...)` or `>(...)`; `kind` is the opening character."""

    __slots__ = ("body", "kind", "newlines", "quoted")

    def __init__(self, kind: str, body: list[Pipeline], quoted: bool, newlines: int = 0) -> None:
        self.kind = kind
        self.body = body
        self.quoted = quoted
        # Lines of the surrounding text that this swallowed, as a Markdown fence in a heredoc does.
        self.newlines = newlines


Part = str | Variable | Substitution


class Word:
    __slots__ = ("counted", "parts", "reader")

    def __init__(self, parts: list[Part]) -> None:
        self.parts = parts
        # Kept on the word, since what was typed counts once however often it is used.
        self.counted = False
        self.reader = ""


class Redirect:
    __slots__ = ("descriptor", "operator", "word")

    def __init__(self, descriptor: str, operator: str, word: Word) -> None:
        self.descriptor = descriptor or ("0" if operator[0] == "<" else "1")
        self.operator = operator
        # The target, or the body of a heredoc.
        self.word = word


class Command:
    """A simple command, or, with a `body`, any compound one."""

    __slots__ = ("assignments", "body", "defines", "redirects", "subshell", "words")

    def __init__(self, words: list[Word] | None = None) -> None:
        self.words = words or []
        self.assignments: list[tuple[str, Word]] = []
        self.redirects: list[Redirect] = []
        self.body: list[Pipeline] | None = None
        self.subshell = False
        # The function's name, if this is a definition.
        self.defines = ""


class Pipeline:
    __slots__ = ("background", "commands")

    def __init__(self, commands: list[Command]) -> None:
        self.commands = commands
        self.background = False
