"""What to take pictures of: a page, or a Storybook's `Default` stories."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

import msgspec

from delegation.errors import UsageError
from delegation.phrases import listing
from delegation.pictures import PictureError


class CaptureTarget(NamedTuple):
    name: str
    url: str
    # The path of its design, if it has one.
    design: str = ""
    is_story: bool = False


class _Story(msgspec.Struct):
    id: str
    title: str


class _Index(msgspec.Struct):
    entries: dict[str, _Story]


def _is_url(place: str) -> bool:
    return urlsplit(place).scheme in ("http", "https", "file")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _stem(name: str) -> str:
    return os.path.splitext(name)[0]


def of_page(place: str, designs: dict[str, str]) -> CaptureTarget:
    if not _is_url(place) and not os.path.isfile(place):
        raise UsageError(f"--page: {place} is no file, and no http:// or https:// address")
    url = place if _is_url(place) else Path(place).resolve().as_uri()
    name = Path(urlsplit(place).path if _is_url(place) else place).stem or "page"
    named = [design for design in designs if _plain(Path(design).stem) == _plain(name)]
    fitting = list(designs) if len(designs) == 1 else named
    if designs and len(fitting) != 1:
        raise UsageError(f"--like: name the one design of this page, of {listing(list(designs))}")
    if not designs:
        return CaptureTarget(name, url)
    return CaptureTarget(_stem(fitting[0]), url, designs[fitting[0]])


def of_storybook(address: str, index: bytes, designs: dict[str, str]) -> list[CaptureTarget]:
    """List the stories. With designs, only those that have one, each under its design's name."""
    try:
        entries = msgspec.json.decode(index, type=_Index).entries.values()
    except msgspec.DecodeError:
        raise PictureError("it has no index.json of Storybook 7 or later") from None
    stories = [story for story in entries if story.id.endswith("--default")]

    def subject(name: str, story: _Story, design: str = "") -> CaptureTarget:
        return CaptureTarget(
            name, f"{address}/iframe.html?viewMode=story&id={quote(story.id)}", design, True
        )

    def called(name: str) -> list[_Story]:
        by_path = [
            story for story in stories if _plain(name) in (_plain(story.title), _plain(story.id))
        ]
        return by_path or [
            s for s in stories if _plain(Path(name).name) == _plain(Path(s.title).name)
        ]

    found = []
    for story in () if designs else stories:
        short = re.sub(r"[^\w -]", "-", story.title.rpartition("/")[2])
        found.append(subject(short if len(called(short)) == 1 else _plain(story.title), story))
    for name, path in designs.items():
        if len(fitting := called(_stem(name))) > 1:
            titles = listing([story.title for story in fitting])
            raise PictureError(
                f"{name} could be the design of {titles}; name it with the whole title"
            )
        found += [subject(_stem(name), story, path) for story in fitting]
    if not found:
        titles = listing([story.title for story in stories])
        raise PictureError(
            f"no design is named like any of {titles}" if stories else "no story is named Default"
        )
    return found


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serve_storybook(place: str) -> Iterator[str]:
    """Yield the address of a running Storybook, or serve a built one and yield that."""
    if _is_url(place):
        yield place.partition("?")[0].removesuffix("index.html").rstrip("/")
        return
    if not os.path.isfile(os.path.join(place, "iframe.html")):
        raise UsageError(f"--storybook: {place} is no built Storybook; run `storybook build`")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=place)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
