"""The page in a real browser."""

import html
import json
import os
import re
import subprocess

import pytest

from tests.support import write

pytestmark = pytest.mark.e2e

# The page itself runs no script, so a frame of the wanted width is measured from outside.
FRAME = """<iframe src="page.html" style="width:{width}px;height:800px"></iframe><pre></pre>
<script>onload = () => {{ const page = frames[0].document;
document.querySelector("pre").textContent = JSON.stringify({{
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  title: page.title, loaded: frames[0].performance.getEntriesByType("resource").length,
  background: getComputedStyle(page.body).backgroundColor,
  bars: [...page.querySelectorAll(".plot .slot > i")].filter(bar => bar.offsetWidth).length}}) }}
</script>"""


def measure(home, width, *options):
    (home.project / "frame.html").write_text(FRAME.format(width=width))
    command = [
        *("chromium", "--headless", "--disable-gpu", "--allow-file-access-from-files"),
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
        *(f"--user-data-dir={home.path}/browser", *options, "--dump-dom"),
        (home.project / "frame.html").as_uri(),
    ]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", shown)[1]))


@pytest.mark.parametrize("width", [340, 1280])
def test_the_demo_fits_in_light_and_dark(home, width):
    home.run("demo", "--html", "page.html")
    light, dark = (
        measure(home, width),
        measure(home, width, "--blink-settings=preferredColorScheme=0"),
    )
    assert light.pop("background") != dark.pop("background")
    assert (
        light == dark == {"overflow": 0, "title": "Delegation rate 54.7%", "loaded": 0, "bars": 14}
    )


def test_a_year_with_hostile_names_fits_a_phone(home):
    for days in range(0, 365, 7):
        home.work(delegated=30, typed=10, days_ago=days)
    write(home.claude(cwd="/" + "w" * 200), 10, "<img src=x onerror=\"document.title='owned'\">")
    home.run("report", "--all", "--html", "page.html")
    page = measure(home, 340)
    assert (page["overflow"], page["title"], page["loaded"], page["bars"]) == (
        0,
        "Delegation rate 74.6%",
        0,
        106,
    )
