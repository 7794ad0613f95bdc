"""Read Bash words: quoting, expansions and heredoc bodies."""

import re

from delegation.counting.shell.echo_printf import unescape
from delegation.counting.shell.tree import Part, Pipeline, Substitution, Variable, Word
from delegation.counting.writes import check_nesting_limit, check_piece_limit

_BARE = re.compile(r"""[^ \t\n|&;()<>'"\\$`]+""")
_IN_QUOTES = re.compile(r'[^"\\$`]+')
_IN_HEREDOC = re.compile(r"[^\\$`]+")
_IN_BRACES = re.compile(r"""[^}'"\\$`]+""")
_NAME = re.compile(r"[A-Za-z_]\w*|[\d@*#?$!-]", re.ASCII)
_BRACED_NAME = re.compile(r"\w*", re.ASCII)
_ANSI_QUOTES = re.compile(r"\$'((?:[^'\\]++|\\.)*+)'", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:[^`\\]++|\\.)*+)`", re.DOTALL)
_BACKTICK_ESCAPE = re.compile(r"\\([$`\\])")
_PARENTHESES = re.compile(r"[()]")


class UnfinishedError(Exception):
    """The text ended inside a quote or a bracket."""


class WordReader:
    """The half of the parser that reads words. A subclass reads the commands inside them."""

    def __init__(self, text: str, depth: int, outer: WordReader | None = None) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        # Text inside backticks or a heredoc has a reader of its own, but the same limit.
        self._pieces: list[int] = outer._pieces if outer else [0]

    def tally(self, pieces: int = 1) -> None:
        self._pieces[0] += pieces
        check_piece_limit(self._pieces[0])

    def read_substitution(self) -> list[Pipeline]:
        """Read commands up to and including a closing parenthesis."""
        raise NotImplementedError

    def read_script(self) -> list[Pipeline]:
        raise NotImplementedError

    def descend(self) -> None:
        self.depth += 1
        check_nesting_limit(self.depth)

    def read_word(self) -> Word | None:
        text = self.text
        parts: list[Part] = []
        self.tally()
        while True:
            if bare := _BARE.match(text, self.at):
                parts.append(bare[0])
                self.at = bare.end()
            character = text[self.at : self.at + 1]
            if character and character in "'\"\\$`":
                self._read_special(character, parts, quoted=False)
            elif not parts and text.startswith(("<(", ">("), self.at):
                self.at += 2
                parts.append(Substitution(character, self.read_substitution(), True))
            else:
                return Word(parts) if parts else None

    def read_heredoc_parts(self, body: str) -> list[Part]:
        """Expand the body of a heredoc whose delimiter has no quotes."""
        reader = type(self)(body, self.depth, self)
        parts: list[Part] = []
        try:
            reader._read_until("", _IN_HEREDOC, parts, quoted=True)
        except UnfinishedError:
            return [body]
        return parts

    def skip_arithmetic(self, start: int) -> bool:
        """Move past `((...))` at `start`, unless it turns out to be two subshells."""
        level = 0
        for bracket in _PARENTHESES.finditer(self.text, start + 1):
            level += 1 if bracket[0] == "(" else -1
            if level == 0:
                closed = self.text.startswith(")", bracket.end())
                if closed:
                    self.at = bracket.end() + 1
                return closed
        raise UnfinishedError

    def _read_until(
        self, closer: str, plain: re.Pattern[str], parts: list[Part], quoted: bool
    ) -> None:
        while True:
            if run := plain.match(self.text, self.at):
                parts.append(run[0])
                self.at = run.end()
            character = self.text[self.at : self.at + 1]
            if character == closer:
                self.at += 1
                return
            if not character:
                raise UnfinishedError
            self._read_special(character, parts, quoted, closer)

    def _read_special(
        self, character: str, parts: list[Part], quoted: bool, closer: str = ""
    ) -> None:
        text = self.text
        self.tally()
        if character == "\\":
            escaped = text[self.at + 1 : self.at + 2]
            self.at += 1 + len(escaped)
            if escaped != "\n":
                keeps_backslash = quoted and escaped not in "$`\\" + closer
                parts.append("\\" + escaped if keeps_backslash or not escaped else escaped)
        elif character == "'":
            end = text.find("'", self.at + 1)
            if end < 0:
                raise UnfinishedError
            parts.append(text[self.at + 1 : end])
            self.at = end + 1
        elif character == '"':
            self.at += 1
            parts.append("")
            self._read_until('"', _IN_QUOTES, parts, quoted=True)
        elif character == "`":
            source = self._take(_BACKTICKS)
            inner = type(self)(_BACKTICK_ESCAPE.sub(r"\1", source), self.depth, self)
            inner.descend()
            parts.append(Substitution("`", inner.read_script(), quoted, source.count("\n")))
        else:
            parts.append(self._read_dollar(quoted, in_heredoc=quoted and not closer))

    def _read_dollar(self, quoted: bool, in_heredoc: bool) -> Part:
        text, start = self.text, self.at
        if text.startswith("$((", start) and self.skip_arithmetic(start + 1):
            return "$((…))"
        if text.startswith("$(", start):
            self.at += 2
            body = self.read_substitution()
            newlines = text.count("\n", start, self.at) if in_heredoc else 0
            return Substitution("$", body, quoted, newlines)
        if text.startswith("${", start):
            self.at += 2
            name = self._take(_BRACED_NAME)
            operand: list[Part] = []
            self.descend()
            self._read_until("}", _IN_BRACES, operand, quoted)
            self.depth -= 1
            return Variable(name, quoted, Word(operand) if operand else None)
        if not quoted and text.startswith("$'", start):
            return unescape(self._take(_ANSI_QUOTES), bare_octal=True)[0]
        self.at += 1
        if _NAME.match(text, self.at):
            return Variable(self._take(_NAME), quoted)
        return "" if not quoted and text.startswith('"', self.at) else "$"

    def _take(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.at)
        if not match:
            raise UnfinishedError
        self.at = match.end()
        return match[match.lastindex or 0]
