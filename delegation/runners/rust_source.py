"""Find the tests inside a Rust source file."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

# What can hide a brace: comments, strings and characters.
_HIDING = re.compile(
    r"""//[^\n]*|/\*.*?\*/|\bb?r(#*)".*?"\1|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.[^']{0,8})'""",
    re.DOTALL,
)
_ATTRIBUTES = re.compile(r"(?:#\[(?:[^\[\]]|\[[^\]]*\])*\]\s*)+")
_MARKS_TEST = re.compile(
    r"#\[(?:cfg\((?:all\((?:[^()]*, *)?)?test\b|(?:\w+::)*(?:rs)?test(?:_case)?\b)"
)


class _Item(NamedTuple):
    # Its first words and how many such came before, by which it is known in another version.
    key: tuple[str, int]
    start: int
    end: int


def _items(text: str) -> Iterator[_Item]:
    """Yield each outermost item that exists only for tests."""
    code = _HIDING.sub(lambda hidden: " " * len(hidden[0]), text)
    seen: Counter[str] = Counter()
    end = 0
    for attributes in _ATTRIBUTES.finditer(code):
        if attributes.start() >= end and _MARKS_TEST.search(attributes[0]):
            end = _end_of_item(code, attributes.end())
            head = " ".join(re.split(r"[{(;]", code[attributes.end() : end], maxsplit=1)[0].split())
            seen[head] += 1
            yield _Item((head, seen[head]), attributes.start(), end)


def _end_of_item(code: str, start: int) -> int:
    depth = 0
    for mark in re.compile(r"[{}()\[\];]|,[ \t]*\n").finditer(code, start):
        depth += (mark[0] in "{([") - (mark[0] in "})]")
        if depth < 0:
            return mark.start()
        is_closed = mark[0] == "}" and not code.startswith(";", mark.end())
        if not depth and (is_closed or mark[0][0] in ";,"):
            return mark.start() + 1
    return len(code)


def tests_of(text: str) -> str:
    return "".join(f"{text[item.start : item.end]}\n" for item in _items(text))


def with_old_tests(new: str, old: str) -> str:
    """Return the new code with the old version's tests in place of its own."""
    tests = {item.key: old[item.start : item.end] for item in _items(old)}
    pieces, end = [], 0
    for item in _items(new):
        pieces += [new[end : item.start], tests.pop(item.key, "")]
        end = item.end
    return "".join([*pieces, new[end:], *(f"\n{test}\n" for test in tests.values())])
