"""Parse Bash into pipelines. Lenient, since the same tool also runs zsh."""

import re

from delegation.counting.shell.tree import Command, Pipeline, Redirect, Word
from delegation.counting.shell.words import UnfinishedError, WordReader

_BLANKS = re.compile(r"(?:[ \t]+|\\\n)*+(?:#[^\n]*)?")
# Most words need none of the word reader's care.
_PLAIN_WORDS = re.compile(r"(?:[\w./:@%+,=*~-]++(?: ++|(?=[\n;|&)]|\Z))){1,1000}+")
_PLAIN_COMMAND = re.compile(
    r"(?!(?:if|for|select|while|until|case|function)\b)"
    r"[\w./-]++(?: ++[\w./:@%+,=*~-]++){0,1000}+ *+"
    r"(?=[\n;|)]|&&|\Z)",
    re.ASCII,
)
_REDIRECT = re.compile(r"(\d?)(<<<|<<-|<<|&>>|&>|>>|>\||>&|<&|<>|>(?!\()|<(?!\())")
_KEYWORD = re.compile(
    r"(?:if|then|elif|else|fi|for|select|while|until|do|done|case|esac|function|time(?: -p)?"
    r"|\[\[|[{}!])(?=[\s;&|()<>]|\Z)"
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*+\+?)=", re.ASCII)
_FUNCTION = re.compile(r"([\w:.-]++)[ \t]*+\([ \t]*+\)")
_NAMED_FUNCTION = re.compile(r"[ \t]*+([\w:.-]*+)(?:[ \t]*+\([ \t]*+\))?")
_DELIMITER_QUOTES = re.compile(r"""'([^']*)'|"([^"]*)"|\\(.)""")
_LEADING_TABS = re.compile(r"^\t+", re.MULTILINE)

_PASSED_OVER = ("then", "elif", "else", "do", "fi", "done", "esac", "}", "!")
_CLOSERS = {"{": "}", "if": "fi", **dict.fromkeys(("for", "select", "while", "until"), "done")}


def parse(script: str, depth: int = 0) -> list[Pipeline]:
    return _Parser(script, depth).read_script()


class _Parser(WordReader):
    def __init__(self, text: str, depth: int, outer: WordReader | None = None) -> None:
        super().__init__(text, depth, outer)
        # Heredocs opened on this line, with their delimiters as typed.
        self._heredocs: list[tuple[Redirect, str]] = []
        self._open_substitutions = 0
        self._finished_lines: list[Pipeline] = []

    def read_script(self) -> list[Pipeline]:
        try:
            return self._read_list("")
        except UnfinishedError:
            # Bash has run the lines before a syntax error.
            return self._finished_lines

    def read_substitution(self) -> list[Pipeline]:
        outer, self._heredocs = self._heredocs, []
        self._open_substitutions += 1
        body = self._read_list(")")
        self._open_substitutions -= 1
        self._heredocs = outer + self._heredocs
        return body

    def _peek(self) -> str:
        character = self.text[self.at : self.at + 1]
        if character not in " \t\\#":
            return character
        self._take(_BLANKS)
        return self.text[self.at : self.at + 1]

    def _peek_past_newlines(self) -> str:
        while (character := self._peek()) == "\n":
            self.at += 1
            self.tally()
            self._read_heredocs()
        return character

    def _peek_keyword(self) -> str:
        match = _KEYWORD.match(self.text, self.at)
        return match[0] if match else ""

    def _read_list(self, closer: str) -> list[Pipeline]:
        """Read up to and including `closer`. An arm of `case` also ends before `esac`."""
        self.descend()
        pipelines: list[Pipeline] = []
        while True:
            self.tally()
            character = self._peek()
            if character == "\n":
                if not closer:
                    self._finished_lines += pipelines[len(self._finished_lines) :]
                character = self._peek_past_newlines()
            if self.text.startswith("&&", self.at):
                self.at += 2
                continue
            keyword = self._peek_keyword()
            if not character:
                if closer:
                    raise UnfinishedError
                break
            if closer == ";;" and keyword == "esac":
                break
            if closer == ";;" and self.text.startswith((";;", ";&"), self.at):
                self.at += 3 if self.text.startswith(";;&", self.at) else 2
                break
            if closer and closer in (character, keyword) and (keyword or closer == ")"):
                self.at += len(closer)
                break
            if character in ";|)" or (character == "&" and not self._at_redirect()):
                if character == "&" and pipelines:
                    pipelines[-1].background = True
                self.at += 1
            elif keyword in _PASSED_OVER or keyword.startswith("time"):
                self.at += len(keyword)
            else:
                pipelines.append(self._read_pipeline())
        self.depth -= 1
        return pipelines

    def _at_redirect(self) -> re.Match[str] | None:
        return _REDIRECT.match(self.text, self.at)

    def _read_pipeline(self) -> Pipeline:
        commands = [self._read_command()]
        while self._peek() == "|" and not self.text.startswith("||", self.at):
            self.tally()
            self.at += 2 if self.text.startswith("|&", self.at) else 1
            self._peek_past_newlines()
            commands.append(self._read_command())
        return Pipeline(commands)

    def _read_command(self) -> Command:
        if plain := _PLAIN_COMMAND.match(self.text, self.at):
            return Command(self._split(plain))
        command = Command()
        keyword = self._peek_keyword()
        if keyword in _CLOSERS:
            # The header of `for` stays, and reads as a command of that name.
            self.at += 0 if keyword in ("for", "select") else len(keyword)
            command.body = [Pipeline([self._read_rest(Command())])] if keyword[0] in "fs" else []
            command.body += self._read_list(_CLOSERS[keyword])
        elif keyword == "case":
            command.body = self._read_case()
        elif keyword == "[[":
            command.words = self._read_words_until("]]")
        elif keyword == "function":
            self.at += len(keyword)
            return self._read_function(self._take(_NAMED_FUNCTION))
        elif _FUNCTION.match(self.text, self.at):
            return self._read_function(self._take(_FUNCTION))
        elif self.text.startswith("(", self.at) and not self._skipped_arithmetic():
            self.at += 1
            command.body, command.subshell = self._read_list(")"), True
        return self._read_rest(command)

    def _split(self, plain: re.Match[str]) -> list[Word]:
        words = [Word([word]) for word in plain[0].split(" ") if word]
        self.at = plain.end()
        self.tally(len(words))
        return words

    def _skipped_arithmetic(self) -> bool:
        return self.text.startswith("((", self.at) and self.skip_arithmetic(self.at)

    def _read_function(self, name: str) -> Command:
        self.descend()
        self._peek_past_newlines()
        definition = Command()
        definition.body, definition.defines = [Pipeline([self._read_command()])], name
        self.depth -= 1
        return definition

    def _read_rest(self, command: Command) -> Command:
        """Read assignments, words and redirects, in any order, up to an operator."""
        while character := self._peek():
            if command.words and (plain := _PLAIN_WORDS.match(self.text, self.at)):
                command.words += self._split(plain)
            elif character in "\n;|)":
                break
            elif redirect := self._at_redirect():
                self.at = redirect.end()
                self._read_redirect(command, redirect[1], redirect[2])
            elif character == "&" or command.body is not None:
                break
            elif character == "(":
                # An array, a glob pattern or the header of a C-style loop.
                if self._skipped_arithmetic():
                    break
                self.at += 1
                command.assignments += [("", word) for word in self._read_words_until(")")]
            elif not command.words and _ASSIGNMENT.match(self.text, self.at):
                name = self._take(_ASSIGNMENT)
                command.assignments.append((name, self.read_word() or Word([""])))
            elif word := self.read_word():
                command.words.append(word)
        return command

    def _read_words_until(self, closer: str) -> list[Word]:
        """Read words that are no command, passing over any operator among them."""
        words: list[Word] = []
        level = 0
        while character := self._peek_past_newlines():
            if level <= 0 and self.text.startswith(closer, self.at):
                self.at += len(closer)
                return words
            if word := self.read_word():
                words.append(word)
            else:
                level += (character == "(") - (character == ")")
                self.at += 1
        raise UnfinishedError

    def _read_case(self) -> list[Pipeline]:
        header = Command()
        for _ in ("case", "subject", "in"):
            self._peek_past_newlines()
            header.words.append(self.read_word() or Word([""]))
        body = [Pipeline([header])]
        while (character := self._peek_past_newlines()) and self._peek_keyword() != "esac":
            self.at += character == "("
            header.words += self._read_words_until(")")
            body += self._read_list(";;")
        self.at = min(self.at + len("esac"), len(self.text))
        return body

    def _read_redirect(self, command: Command, descriptor: str, operator: str) -> None:
        self._peek()
        start = self.at
        word = self.read_word()
        if word is None:
            return
        redirect = Redirect(descriptor, operator, word)
        command.redirects.append(redirect)
        if operator in ("<<", "<<-"):
            redirect.word = Word([""])
            self._heredocs.append((redirect, self.text[start : self.at]))

    def _read_heredocs(self) -> None:
        heredocs, self._heredocs = self._heredocs, []
        for redirect, typed in heredocs:
            delimiter = _DELIMITER_QUOTES.sub(lambda match: match[match.lastindex or 0], typed)
            strips_tabs = redirect.operator == "<<-"
            body = self._read_body(delimiter, strips_tabs)
            if strips_tabs:
                body = _LEADING_TABS.sub("", body)
            redirect.word.parts = self.read_heredoc_parts(body) if delimiter == typed else [body]

    def _read_body(self, delimiter: str, strips_tabs: bool) -> str:
        text, start = self.text, self.at
        # Inside `$(...)`, Bash also accepts the closing parenthesis on the delimiter's line.
        endings = ("", "\n", ")") if self._open_substitutions else ("", "\n")
        line = start
        while 0 <= (found := text.find(delimiter, line)) < len(text):
            line = max(text.rfind("\n", line, found) + 1, line)
            end = found + len(delimiter)
            alone = line == found or (strips_tabs and not text[line:found].strip("\t"))
            if alone and text[end : end + 1] in endings:
                self.at = end + text.startswith("\n", end)
                return text[start:line]
            line = text.find("\n", found) + 1 or len(text)
        self.at = len(text)
        return text[start:]
