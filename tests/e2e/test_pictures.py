"""Capture, with a real Storybook and Chromium; the manual's examples; and the pages."""

import re
import subprocess
import sys

import pytest
from PIL import Image

from tests.e2e.conftest import MODULES
from tests.repository import card
from tests.support import ROOT, git

pytestmark = pytest.mark.e2e

EXAMPLES = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/beyond-tests.md").read_text("utf-8"), re.S)


@pytest.mark.parametrize("number", range(3))
def test_the_manuals_example_and_its_page(home, browser, number):
    done = subprocess.run(["sh", "-e"], input=EXAMPLES[number], capture_output=True, text=True)
    assert EXAMPLES[number].partition("# prints: ")[2].strip() in done.stdout, done
    page = browser(home.project / "report/index.html", width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.evaluate("Promise.all([...document.images].map(i => (i.loading = 'eager', i.decode())))")
    assert (page.locator("img").count(), page.locator(".scatter .own").count()) == [
        (6, 0),
        (3, 0),
        (0, 4),
    ][number]
    if number == 0:
        shot = page.get_by_alt_text("shot")
        was_shown = shot.is_visible()
        page.click(".stack")
        assert was_shown is True
        assert shot.is_visible() is False


STORY = """import "./card.css";
export default { title: "Shop/ProductCard" };
const html = `<div class="card"><h2>Walnut desk</h2><p>Solid wood, 140 by 70</p>
  <button>Add to cart</button><i></i></div>`;
export const Default = () => html;
export const SoldOut = () => "Sold out";
"""
STYLE = """.card { box-sizing: border-box; width: 260px; height: 180px;
  padding: 20px; background: #eee }
h2 { margin: 0 } button { background: #2563eb; color: white; border: 0; padding: 10px 30px }
"""
# It knows nothing but what the report says.
MENDER = r"""
import pathlib, re, sys
style, shift = pathlib.Path("src/card.css"), re.search(r"dx=([-+]\d+)", sys.stdin.read())
def mended(found):
    return f"padding: {int(found[1]) - int(shift[1]) if shift else 27}px; background"
style.write_text(re.sub(r"padding: (\d+)px; background", mended, style.read_text()))
"""


def test_a_component_from_its_design_to_a_stopped_push(home, repository):
    def push():
        return subprocess.run(
            ["git", "push", "origin", "HEAD:main"], capture_output=True, text=True
        )

    build = "node_modules/.bin/storybook build --quiet --test -o $SCORE_OUT/.built"
    capture = (
        "delegation score capture --storybook $SCORE_OUT/.built --like design --out $SCORE_OUT"
    )
    item = {"id": "cards", "kind": "design", "run": f"{build} && {capture}"}
    main = 'export default { stories: ["../src/*.stories.js"], framework: "@storybook/html-vite",'
    markup = STORY.split("`")[1]
    (home.path / "design.html").write_text(
        f"<!doctype html><style>body {{ margin: 0 }} {STYLE}</style>{markup}"
    )
    home.run(
        "score",
        "capture",
        "--page",
        home.path / "design.html",
        "--size",
        "260x180",
        "--out",
        "design/product-card.png",
    )
    (repository.root / "node_modules").symlink_to(MODULES)
    repository.commit(
        {
            "package.json": '{"name": "shop", "type": "module"}',
            ".storybook/main.js": main + " core: { disableTelemetry: true } }",
            "src/card.stories.js": STORY,
            "src/card.css": STYLE.replace("padding: 20px", "padding: 2px"),
            ".gitignore": "node_modules\n",
            "scorecard.toml": card({**item, "reference": "design", "candidate": "$SCORE_OUT"}),
        }
    )
    shown = home.run(
        "run", "--goal", "cards", "--rounds", "2", "--", sys.executable, "-c", MENDER
    ).stdout
    assert "accepted in round 2 of 2" in shown
    assert repository.read("src/card.css") == STYLE
    home.run("score", "approve", "cards")
    repository.commit()
    git(home.path, "init", "--bare", "remote")
    git(repository.root, "remote", "add", "origin", home.path / "remote")
    assert push().returncode == 0
    repository.put({".git/hooks/pre-push": "#!/bin/sh\ndelegation score --against origin/main\n"})
    (repository.root / ".git/hooks/pre-push").chmod(0o755)
    dot = "i { position: fixed; left: 3px; top: 3px; width: 1px; height: 1px; background: #ddd }"
    repository.commit({"src/card.css": STYLE + dot})
    stopped = push()
    assert stopped.returncode == 1, stopped
    assert "1 pixel changed" in stopped.stdout, stopped


def capture(home, html, *options, code=0):
    (home.project / "a.html").write_text(f"<!doctype html><body style='margin:0'>{html}")
    return home.run("score", "capture", "--page", "a.html", "--out", "out", *options, code=code)


def test_what_is_larger_than_its_design_fails_and_is_not_cropped(home):
    Image.new("RGB", (200, 100)).save("a.png")
    done = capture(home, "<div style='height:70px'>", "--like", "a.png", "--scale", "2", code=1)
    assert "larger than its design" in done.stderr
    with Image.open("out/a.png") as shot:
        assert shot.size == (200, 140)


def test_motion_and_carets_are_stilled_and_chance_is_refused(home):
    spin = (
        "<style>@keyframes a { to { background: red } } input { animation: a .3s infinite }</style>"
    )
    capture(home, f"{spin}<input autofocus>", "--size", "100x20")
    noise = "<canvas id=c width=99 height=99></canvas><script>const d = new ImageData(99, 99);"
    noise += "crypto.getRandomValues(d.data); c.getContext('2d').putImageData(d, 0, 0)</script>"
    assert "not repeatable" in capture(home, noise, "--size", "99x99", code=1).stderr
    assert "nothing on it matches #b" in capture(home, "<p id=a>", "--hide", "#b", code=1).stderr
