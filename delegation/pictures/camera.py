"""Take pictures in Chromium that are the same each time."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser, BrowserType, Error, Page, sync_playwright

from delegation.pictures import PictureError, loading, objects
from delegation.pictures.capture_targets import CaptureTarget
from delegation.pictures.records import Size

_BROWSERS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)
_FLAGS = (
    *("--font-render-hinting=none", "--disable-lcd-text", "--disable-partial-raster"),
    # A page that is a file can then load its modules.
    "--allow-file-access-from-files",
)
_USUAL_SIZE = (1280, 720)
_STORY_IS_SHOWN = """() => /sb-show-(errordisplay|nopreview)/.test(document.body.className)
    || /completed|finished|errored/.test(window.__STORYBOOK_PREVIEW__?.currentRender?.phase)"""
_STORY_ERROR = """() => document.body.classList.contains("sb-show-main") ? ""
    : document.querySelector("#error-message")?.textContent || "nothing is shown" """
# A design has none of Storybook's own padding.
_BARE_STORY = "body.sb-show-main, body.sb-show-main #storybook-root { padding: 0 !important }"
_IS_LOADED = """async () => {
    document.body.getBoundingClientRect();
    await Promise.allSettled([...document.images].map(i => (i.loading = "eager", i.decode())));
    await document.fonts.ready;
}"""
_EXTENT = """() => {
    const page = document.documentElement;
    const parts = [...document.querySelectorAll("#storybook-root > *")];
    const boxes = parts.map(part => part.getBoundingClientRect());
    return [Math.max(page.scrollWidth, ...boxes.map(box => Math.round(box.right))),
            Math.max(page.scrollHeight, ...boxes.map(box => Math.round(box.bottom)))];
}"""


class CameraSettings(NamedTuple):
    # For a subject with no design. With neither, the whole page is taken.
    size: Size | None
    scale: int
    is_dark: bool
    hidden: str


class Camera:
    def __init__(self, browser: Browser, settings: CameraSettings) -> None:
        self._browser, self._settings = browser, settings

    def fetch(self, url: str) -> bytes:
        with self._browser.new_context() as context:
            return context.request.get(url).body()

    def take(self, subject: CaptureTarget, path: str) -> str:
        """Take a shot, and return what is wrong with it. One that does not repeat is not kept."""
        size, scale = self._settings.size, self._settings.scale
        if subject.design:
            width, height = loading.size_of(subject.design)
            size = (width // scale, height // scale)
        with tempfile.TemporaryDirectory() as folder:
            first, second = (os.path.join(folder, name) for name in ("1.png", "2.png"))
            try:
                fault = self._shoot(subject, size, first)
                self._shoot(subject, size, second)
            except (Error, PictureError) as error:
                return str(error).partition("\n")[0]
            is_same = loading.are_same_bytes(first, second)
            if (
                not is_same
                and (apart := objects.mean_difference(first, second)) > objects.REPEATABLE
            ):
                return f"it is not repeatable: two shots differ by {apart:.1f} in mean luma"
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(first, path)
        return fault

    def _shoot(self, subject: CaptureTarget, size: Size | None, path: str) -> str:
        width, height = size or _USUAL_SIZE
        with self._browser.new_context(
            viewport={"width": width, "height": height},
            device_scale_factor=self._settings.scale,
            color_scheme="dark" if self._settings.is_dark else "light",
            reduced_motion="reduce",
            locale="en-US",
            timezone_id="UTC",
            bypass_csp=True,
        ) as context:
            self._open(page := context.new_page(), subject)
            extent = page.evaluate(_EXTENT)
            is_larger = bool(subject.design) and (extent[0] > width or extent[1] > height)
            page.screenshot(path=path, full_page=is_larger or not size, animations="disabled")
        larger = "it is larger than its design: {}x{}, against {}x{}".format(*extent, width, height)
        return larger if is_larger else ""

    def _open(self, page: Page, subject: CaptureTarget) -> None:
        if (answer := page.goto(subject.url)) and answer.status >= 400:
            raise PictureError(f"{subject.url} answered {answer.status}")
        if subject.is_story:
            page.wait_for_function(_STORY_IS_SHOWN)
            if problem := page.evaluate(_STORY_ERROR):
                raise PictureError(f"the story fails: {problem}")
            page.add_style_tag(content=_BARE_STORY)
        page.evaluate(_IS_LOADED)
        if hidden := self._settings.hidden:
            if not page.locator(f"css={hidden}").count():
                raise PictureError(f"nothing on it matches {hidden}")
            # Unlike `display`, this moves nothing else.
            style = f":is({hidden}), :is({hidden}) * {{ visibility: hidden !important }}"
            page.add_style_tag(content=style)


def _launch(chromium: BrowserType) -> Browser:
    program = next(filter(None, map(shutil.which, _BROWSERS)), chromium.executable_path)
    if not os.path.exists(program):
        raise PictureError("no Chromium or Chrome was found; install one, and put it on PATH")
    return chromium.launch(executable_path=program, args=_FLAGS)


@contextmanager
def opened(settings: CameraSettings) -> Iterator[Camera]:
    try:
        with sync_playwright() as playwright, _launch(playwright.chromium) as browser:
            yield Camera(browser, settings)
    except Error as error:
        raise PictureError(error.message.partition("\n")[0]) from None
