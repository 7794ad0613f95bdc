"""The page in a real browser."""

import io
import itertools

import pytest
from PIL import Image

from delegation.phrases import money, percent
from tests.support import ago, patch, write

pytestmark = pytest.mark.e2e

HOSTILE = "<img src=x onerror=\"document.title='owned'\">"


@pytest.fixture
def page(home, browser):
    def show(*options, width=1280, **more):
        home.run("report", "--html", "page.html", *options)
        shown = browser(home.project / "page.html", width, **more)
        assert shown.evaluate("document.documentElement.scrollWidth") == width
        assert shown.evaluate("performance.getEntriesByType('resource')") == []
        return shown

    return show


def rows(page, section):
    found = page.locator(f"#{section} tr:has(td)").all()
    return [[cell.strip() for cell in row.locator("td").all_text_contents()] for row in found]


@pytest.mark.parametrize(("width", "scheme"), [(340, "dark"), (1280, "light")])
def test_the_demo_tells_the_whole_story_with_the_figures_of_the_json(
    home, page, monkeypatch, width, scheme
):
    home.run("demo", "--home", "demo")
    monkeypatch.setenv("DELEGATION_HOME", "demo")
    shown = page(width=width, color_scheme=scheme)
    report, savings = home.json("report", "--by", "project"), home.json("savings")
    assert shown.locator("section[id]").evaluate_all("all => all.map(each => each.id)")[:8] == [
        *("saved", "steps", "delegates", "scorecards", "handoffs", "projects", "channels", "files")
    ]
    assert shown.inner_text(".rate") == percent(report["rate"]) == "54.7%"
    steps = ("delegated_cost", "rejected_cost", "briefs_cost", "denied_cost")
    amounts = [
        savings["at_supervisor_prices"],
        *(-savings[step] for step in steps),
        savings["saved"],
    ]
    assert [row[1] for row in rows(shown, "steps")] == list(map(money, amounts))
    assert all(amounts) is True
    assert [row[:3] for row in rows(shown, "delegates")] == [
        [d["model"], f"{d['lines']:,}", money(d["cost_per_100_lines"])]
        for d in savings["delegates"]
    ]
    assert sorted(rows(shown, "projects")) == sorted(
        [g["key"], "", percent(g["rate"]), f"{g['delegate_lines']:,}", f"{g['supervisor_lines']:,}"]
        for g in report["groups"]
    )
    assert [int(row[2]) for row in rows(shown, "files")[:10]] == [
        f["lines"] for f in home.json("top")["files"]
    ]
    is_dark = shown.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(17, 21, 28)"
    assert is_dark == (scheme == "dark")


@pytest.fixture
def year(home):
    """Fifty projects, the worst of them small, and two months with no supervisor's logs."""
    for week in range(52):
        cwd = f"/work/project-{week % 48}"
        patch(home.codex(ago(7 * week), cwd), 300)
        if not 20 <= week < 28:
            write(home.claude(ago(7 * week, minutes=1), cwd), 10)
    for week in range(20, 28):
        home.work(delegated=9, typed=1, cwd=f"/work/project-{week}")
    write(home.claude(cwd="/work/worst"), 90)
    write(home.claude(cwd="/" + "w" * 200), 80, HOSTILE)
    home.configure("[gate]\nwarn_below = 0.3\nblock_below = 0.25")


@pytest.mark.parametrize("width", [340, 1280])
def test_a_year_of_fifty_projects(page, year, width):
    shown = page("--all", width=width)
    assert shown.title().startswith("Delegation rate 9")
    assert rows(shown, "projects")[0][0] == "worst"
    assert len(rows(shown, "projects")) == 50
    shown.click("#projects summary")
    assert shown.locator("#projects tr").last.is_visible()
    assert shown.locator(".rates .gap").count() == 8
    block, warn = (label.bounding_box() for label in shown.locator(".mark small").all())
    assert block["y"] + block["height"] <= warn["y"] + 2
    for section, row in itertools.product(("files", "writes", "projects"), (0, 1)):
        assert shown.locator(f"#{section} td:first-child").nth(row).bounding_box()["width"] > 80
    assert "worst" in shown.locator("#writes td").first.inner_text()


def test_on_paper_the_bars_have_their_colour_and_every_project_is_there(page, year):
    shown = page("--all", width=720, color_scheme="dark")
    shown.emulate_media(media="print")
    bar = shown.locator(".gauge .delegate")
    # Without this, a browser prints no backgrounds.
    assert bar.evaluate("bar => getComputedStyle(bar).printColorAdjust") == "exact"
    assert Image.open(io.BytesIO(bar.screenshot())).getpixel((9, 9))[:3] == (11, 107, 184)
    assert shown.locator("#projects tr").last.evaluate("row => row.checkVisibility()")


@pytest.mark.parametrize(("side", "step"), [("claude", "No delegate"), ("codex", "No supervisor")])
def test_one_side_only(home, page, side, step):
    (write if side == "claude" else patch)(getattr(home, side)(), 300)
    shown = page(width=340)
    assert shown.inner_text("#next-step").startswith(step) is True
    assert shown.locator("#saved").count() == 0
