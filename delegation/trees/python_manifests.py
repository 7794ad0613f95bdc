"""Read which packages a Python project's manifests ask for."""

import posixpath
import re
import tomllib
from typing import NamedTuple

PROJECT = "pyproject.toml"
LOCKS = {"uv.lock": "uv", "poetry.lock": "poetry"}
MAIN, EXTRA, GROUP, FILE = "main", "extra", "group", "file"

_SETUP_FILES = ("setup.py", "setup.cfg")
_REQUIREMENTS = re.compile(r"(.*/)?(requirements/[^/]*|[^/]*requirements[^/]*)\.txt")
_NAME = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:$|[\[(<>=!~;@#\\])")


class DependencyGroup(NamedTuple):
    """A list of requirements that is installed as one."""

    kind: str
    name: str


class Manifest(NamedTuple):
    groups: dict[DependencyGroup, list[str]]
    # All else that decides what is installed, and what the project's own installation looks like.
    sources: object = None
    packaging: object = None
    is_poetrys: bool = False

    def names(self) -> set[str]:
        return {name_of(line) for lines in self.groups.values() for line in lines} - {""}


def is_manifest(path: str) -> bool:
    name = posixpath.basename(path)
    return name in (PROJECT, *_SETUP_FILES, *LOCKS) or bool(_REQUIREMENTS.fullmatch(path))


def name_of(requirement: str) -> str:
    """Return a requirement's package name in its normal form, or nothing for an option or a URL."""
    found = _NAME.match(requirement)
    return re.sub(r"[-_.]+", "-", found[1]).lower() if found else ""


def parse(path: str, content: bytes) -> Manifest:
    """Read one manifest. One that is not valid asks for nothing, and differs from any other."""
    name, text = posixpath.basename(path), content.decode("utf-8-sig", "replace")
    if name in LOCKS:
        return Manifest({}, sources=text)
    if name in _SETUP_FILES:
        return Manifest({}, packaging=re.sub(r"(?m)^\s*version\s*=.*", "", text))
    if name != PROJECT:
        lines = (line.partition(" #")[0].strip() for line in text.splitlines())
        return Manifest(
            {DependencyGroup(FILE, path): [line for line in lines if line and line[0] != "#"]}
        )
    try:
        return _parse_project(tomllib.loads(text))
    except tomllib.TOMLDecodeError:
        return Manifest({}, packaging=text)


def _table(value: object, *keys: str) -> dict[str, object]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _strings(value: object) -> list[str]:
    return [line for line in value if isinstance(line, str)] if isinstance(value, list) else []


def _parse_project(document: dict[str, object]) -> Manifest:
    project, poetry = _table(document, "project"), _table(document, "tool", "poetry")
    uv = _table(document, "tool", "uv")
    groups = {DependencyGroup(MAIN, ""): _strings(project.get("dependencies"))}
    for kind, table in (
        (EXTRA, _table(project, "optional-dependencies")),
        (GROUP, _table(document, "dependency-groups")),
    ):
        groups |= {DependencyGroup(kind, name): _strings(lines) for name, lines in table.items()}
    if "dev-dependencies" in uv:
        groups.setdefault(DependencyGroup(GROUP, "dev"), []).extend(
            _strings(uv["dev-dependencies"])
        )
    tables = {DependencyGroup(MAIN, ""): _table(poetry, "dependencies")}
    for name in _table(poetry, "group"):
        tables[DependencyGroup(GROUP, name)] = _table(poetry, "group", name, "dependencies")
    for group, table in tables.items():
        groups.setdefault(group, []).extend(name for name in table if name != "python")
    sources = (tables, poetry.get("dev-dependencies"), uv.get("sources"))
    packaging = [
        table.get(key)
        for table in (project, poetry)
        for key in ("scripts", "gui-scripts", "entry-points", "plugins")
    ]
    return Manifest(groups, sources, packaging, is_poetrys=bool(poetry))
