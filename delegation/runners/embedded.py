"""Files of which only a part decides what the tests show: manifests, and source with tests in it.

For each, `part` gives that part as text, and `with_old_part` puts an older one back.
"""

import configparser
import io
import json
import re
import tomllib
from collections.abc import Callable, MutableMapping
from typing import NamedTuple

from delegation.runners import SETUP, TEST, rust_source

_Keys = tuple[tuple[str, ...], ...]
_PACKAGE_KEYS = ("jest", "mocha", "ava", "vitest")
_TEST_SCRIPT = re.compile(r"(pre|post)?test(:.*)?")


class EmbeddedTests(NamedTuple):
    role: str
    part: Callable[[str], str]
    # It is given the new text and then the old.
    with_old_part: Callable[[str, str], str]


def _look_up(document: object, keys: tuple[str, ...]) -> object:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _restore(document: MutableMapping[str, object], keys: tuple[str, ...], value: object) -> None:
    if not keys[1:]:
        document.pop(keys[0], None)
        document.update({} if value is None else {keys[0]: value})
    elif value is not None or keys[0] in document:
        inner = document.setdefault(keys[0], {})
        if isinstance(inner, MutableMapping):
            _restore(inner, keys[1:], value)


def _as_text(document: object, paths: _Keys) -> str:
    found = {".".join(keys): _look_up(document, keys) for keys in paths}
    shown = (
        f"{key} = {json.dumps(v, indent=1, default=str)}\n"
        for key, v in found.items()
        if v is not None
    )
    return "".join(shown)


def _toml(*paths: tuple[str, ...]) -> EmbeddedTests:
    def with_old_part(new: str, old: str) -> str:
        # It is slow to import, and seldom needed.
        import tomlkit

        document = tomllib.loads(new)
        for keys in paths:
            _restore(document, keys, _look_up(tomllib.loads(old), keys))
        return tomlkit.dumps(document)

    return EmbeddedTests(SETUP, lambda text: _as_text(tomllib.loads(text), paths), with_old_part)


def _package_keys(*documents: object) -> _Keys:
    scripts = (_look_up(document, ("scripts",)) for document in documents)
    names = sorted({name for found in scripts if isinstance(found, dict) for name in found})
    tests = (("scripts", name) for name in names if _TEST_SCRIPT.fullmatch(name))
    return (*tests, *((key,) for key in _PACKAGE_KEYS))


def _package_part(text: str) -> str:
    document = json.loads(text or "{}")
    return _as_text(document, _package_keys(document))


def _package_with_old_part(new: str, old: str) -> str:
    document, before = dict(json.loads(new or "{}")), json.loads(old or "{}")
    for keys in _package_keys(document, before):
        _restore(document, keys, _look_up(before, keys))
    return json.dumps(document, indent=2) + "\n"


def _ini(section: str) -> EmbeddedTests:
    def parse(text: str) -> configparser.ConfigParser:
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            parser.read_string(text)
        except configparser.Error as error:
            raise ValueError(error) from None
        return parser

    def part(text: str) -> str:
        parser = parse(text)
        lines = parser.items(section) if section in parser else []
        return "".join(f"{key} = {value}\n" for key, value in lines)

    def with_old_part(new: str, old: str) -> str:
        parser, before = parse(new), parse(old)
        parser.remove_section(section)
        parser.read_dict({section: before[section]} if section in before else {})
        parser.write(written := io.StringIO())
        return written.getvalue()

    return EmbeddedTests(SETUP, part, with_old_part)


def _vite_part(text: str) -> str:
    """Return all of a Vite config if it has settings for tests, as a program cannot be split."""
    return text if re.search(r"\btest\s*:", text) else ""


_BY_NAME = {
    "package.json": EmbeddedTests(SETUP, _package_part, _package_with_old_part),
    "pyproject.toml": _toml(("tool", "pytest"), ("project", "entry-points", "pytest11")),
    "Cargo.toml": _toml(
        *(("test",), ("package", "autotests"), ("profile", "test")),
        *(("lib", key) for key in ("test", "doctest", "harness")),
    ),
    "setup.cfg": _ini("tool:pytest"),
    "tox.ini": _ini("pytest"),
}
_RUST = EmbeddedTests(TEST, rust_source.tests_of, rust_source.with_old_tests)
_VITE = EmbeddedTests(SETUP, _vite_part, lambda _, old: old)


def of(path: str) -> EmbeddedTests | None:
    """Return how to take this file apart, if it is of such a kind. Bad text raises ValueError."""
    name = path.rpartition("/")[2]
    if name.endswith(".rs"):
        return _RUST
    return _VITE if name.startswith("vite.config.") else _BY_NAME.get(name)


def doctests_in(path: str, text: str) -> str:
    """Return the examples in a file's docs, which pytest and Cargo can run as tests."""
    if path.endswith(".rs"):
        docs = "\n".join(re.findall(r"(?m)^\s*//[/!] ?(.*)", text))
        return "".join(re.findall(r"(?ms)^```(?!text|ignore)[^\n]*\n(.*?)^```|^```.*?^```", docs))
    return "".join(re.findall(r"""(?m)^ *>>> .*\n(?: *(?!["']{3})\S.*\n)*""", text))
