"""Rewrite the files of a copied dependency folder that name the place where it was installed."""

import json
import os
import re
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from delegation.trees.path_map import PathMap

_NAMING_PATHS = re.compile(
    # A virtual environment's scripts, and its editable installs.
    r"(?:bin|Scripts)/[^/]+"
    r"|.*/site-packages/(?:[^/]+\.(?:pth|egg-link)|_[^/]*editable[^/]*\.py)"
    # Poetry lists a project's installed files by their full paths, and deletes by that list.
    r"|.*/site-packages/[^/]+\.dist-info/(?:RECORD|direct_url\.json)"
    # The launchers and the records of a `node_modules`.
    r"|(?:.*/)?\.bin/[^/]+|\.[^/]+"
)
_MAX_BYTES = 1 << 20
# Linux reads no more of a script's first line than this, and splits it at a space.
_MAX_SHEBANG = 127
_SHEBANG = re.compile(r"#!(/.*/(?:python|pypy)[\w.]*)(?: (-\w+))?\n")


def may_name_paths(path: str, size: int) -> bool:
    """Say whether a file, named by its path inside the folder, is one to rewrite."""
    return size < _MAX_BYTES and bool(_NAMING_PATHS.fullmatch(path))


def relocate(path: str, content: bytes, paths: PathMap) -> bytes:
    """Return a file's content with its paths leading into the tree."""
    name = os.path.basename(path)
    if name == "direct_url.json":
        return _relocate_url(content, paths)
    if b"\0" in content:
        return _relocate_launcher(content, paths) if name.endswith(".exe") else content
    text = paths.text(os.fsdecode(content), only_existing=False, is_shell=name == "activate")
    if found := _SHEBANG.match(text):
        text = shebang(found[1], found[2] or "") + text[found.end() :]
    return os.fsencode(text)


def shebang(python: str, options: str = "") -> str:
    """Return the lines that make this Python run a script, wherever that Python lies."""
    line = f"#!{python} {options}".rstrip()
    if " " not in python and len(line) < _MAX_SHEBANG:
        return f"{line}\n"
    # The shell runs the second line, and Python takes it for a string.
    return f"""#!/bin/sh\n'''exec' "{python}" {options} "$0" "$@"\n' '''\n"""


def _relocate_url(content: bytes, paths: PathMap) -> bytes:
    try:
        origin = json.loads(content)
        url = urlparse(origin["url"])
    except ValueError, LookupError, TypeError:
        return content
    if url.scheme != "file":
        return content
    moved = Path(paths.path(url2pathname(url.path))).as_uri()
    return json.dumps({**origin, "url": moved}).encode()


def _relocate_launcher(content: bytes, paths: PathMap) -> bytes:
    """Rewrite the line by which one of pip's launchers for Windows finds its Python."""

    def move(found: re.Match[bytes]) -> bytes:
        return b'#!"%b"' % os.fsencode(paths.path(os.fsdecode(found[1])))

    return re.sub(rb'#!"?([A-Za-z]:\\[^"\r\n\0]+\.exe)"?(?=\r?\n)', move, content)
