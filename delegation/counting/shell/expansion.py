"""Expand words as far as the command itself tells: its variables and its own typed text."""

from delegation.counting.shell.arguments import ExpandedText
from delegation.counting.shell.tree import Substitution, Variable, Word
from delegation.counting.writes import MAX_COMMAND_CHARACTERS, LimitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Stands for output that only running the command would show. It must not hold the command,
# since it can end up in a stored path.
UNKNOWN = "$(…)"
_ALIASES = {"HOME": "~", "TMP": "$TMPDIR", "TEMP": "$TMPDIR"}
_STEP_COST = 8


class ShellState:
    """The working directory and variables, and a budget that keeps the work linear."""

    def __init__(
        self, cwd: str, size: int, substitute: Callable[[Substitution], list[ExpandedText] | None]
    ) -> None:
        self.cwd = cwd
        self.variables: dict[str, ExpandedText] = {}
        self.budget = 1_000_000 + min(100 * size, 8 * MAX_COMMAND_CHARACTERS)
        self._substitute = substitute

    def spend(self, amount: int) -> None:
        self.budget -= amount + _STEP_COST
        if self.budget < 0:
            raise LimitError("a command that expands to many times its size")

    def assign(self, name: str, text: ExpandedText) -> None:
        if name.endswith("+") and (old := self.variables.get(name[:-1])):
            text = ExpandedText(old.value + text.value, old.words + text.words)
            self.spend(len(text.value) + len(text.words))
        self.variables[name.removesuffix("+")] = text

    def arguments(self, words: list[Word]) -> list[ExpandedText]:
        """Expand words, splitting those that are one unquoted expansion."""
        arguments = []
        self.spend(len(words))
        for word in words:
            only = word.parts[0] if len(word.parts) == 1 else None
            text = ExpandedText(only, [word]) if isinstance(only, str) else self.expand(word)
            if only is None or isinstance(only, str) or only.quoted:
                arguments.append(text)
            else:
                fields = text.value.split()
                self.spend(len(fields) * len(text.words))
                arguments += [ExpandedText(field, text.words) for field in fields]
        return arguments

    def expand(self, word: Word) -> ExpandedText:
        text = ExpandedText("", [word])
        pieces = []
        for part in word.parts:
            if isinstance(part, str):
                pieces.append(part)
            elif isinstance(part, Variable):
                pieces.append(self._variable(part, text))
            else:
                pieces.append(self._substitution(part, text))
        text.value = "".join(pieces)
        self.spend(len(text.value))
        return text

    def _variable(self, part: Variable, into: ExpandedText) -> str:
        known = self.variables.get(part.name)
        operand = self.expand(part.operand).value if part.operand else ""
        if known and operand[:2] in ("", ":-") and not (known.counted and "\n" in known.value):
            self.spend(len(known.value) + len(known.words))
            into.words += known.words
            return known.value
        if part.name == "PWD" and self.cwd:
            return self.cwd
        return _ALIASES.get(part.name, "$" + part.name) + "\n" * operand.count("\n")

    def _substitution(self, part: Substitution, into: ExpandedText) -> str:
        output = self._substitute(part)
        # What `pwd` or `mktemp` prints can name a file, but is never its typed content.
        is_content = part.newlines or part.kind == "<"
        if not output or (is_content and not any(text.words for text in output)):
            return UNKNOWN + ("" if output is None else "\n" * part.newlines)
        into.words += [word for text in output for word in text.words]
        value = "".join(text.value for text in output)
        into.is_file = part.kind == "<"
        return value if into.is_file else value.rstrip("\n")
