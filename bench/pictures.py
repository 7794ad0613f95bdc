"""Time `score pictures` on 30 screenshot pairs, beside odiff and a scikit-image script.

Needs the `browser` extra, Chromium and scikit-image.
"""

import argparse
import random
import shutil
import statistics
import sys
import tempfile

from playwright.sync_api import sync_playwright

from bench.sandbox import DELEGATION, sandbox

SIZES = [
    *[(320, 240)] * 6, *[(390, 844)] * 6, *[(768, 1024)] * 4, *[(1440, 900)] * 9,
    *[(1440, 2400)] * 3, (1440, 4000), (1440, 8000),
]  # fmt: skip
WORDS = ["order", "total", "shipping", "walnut", "desk", "review", "account", "invoice", "linen"]
SCRIPT = """
import sys, cv2, numpy as np
from skimage.metrics import structural_similarity
a, b = (cv2.imread(path) for path in sys.argv[1:3])
greys = [cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in (a, b)]
apart = cv2.cvtColor(cv2.absdiff(a, b), cv2.COLOR_BGR2GRAY)
print(np.mean(apart > 8), structural_similarity(*greys))
(k1, d1), (k2, d2) = (cv2.ORB_create(1500).detectAndCompute(grey, None) for grey in greys)
nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(d1, d2, 2)
good = [best for best, second in nearest if best.distance < 0.75 * second.distance]
cv2.imwrite("difference.png", apart)
cv2.imwrite("heat.png", cv2.applyColorMap(apart, cv2.COLORMAP_JET))
cv2.imwrite("matches.png", cv2.drawMatches(a, k1, b, k2, good, None))
"""


def page_of(seed, padding):
    chance = random.Random(seed)

    def card():
        hue, text = (
            chance.randrange(360),
            " ".join(chance.choices(WORDS, k=chance.randrange(8, 30))),
        )
        photo = f"linear-gradient({hue}deg, hsl({hue} 60% 60%), hsl({hue + 70} 70% 35%))"
        return f'<div><p style="height:70px;background:{photo}"></p><h3>{hue}</h3>{text}</div>'

    grid = "display:grid;grid-template-columns:repeat(auto-fill,minmax(280px,1fr));gap:16px"
    box = f"padding:{padding}px;border-radius:8px;box-shadow:0 1px 4px #0004;background:#fff"
    style = f"<style>body{{{grid};font:15px sans-serif;background:#f4f5f7}}div{{{box}}}</style>"
    return style + "".join(card() for _ in range(160))


def render(folder):
    """In `all` each shot's padding is off. In `three`, a small, a middle and a long one's is."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for number, (width, height) in enumerate(SIZES):
            page.set_viewport_size({"width": width, "height": height})
            for name, padding in (
                ("design", 20),
                ("all", 24),
                ("three", 24 if number in (0, 16, 25) else 20),
            ):
                page.set_content(page_of(number, padding))
                page.screenshot(path=folder / name / f"{number}.png")


def measure(box, odiff, runs):
    def each(shots, *command, after=()):
        pairs = ((f"design/{n}.png", f"{shots}/{n}.png") for n in range(len(SIZES)))
        return [[*command, *pair, *after] for pair in pairs]

    ours = [DELEGATION, "score", "pictures", "design"]
    rivals = {
        "30 changed, every output": [[*ours, "all", "--out", "out"]],
        "30 changed, scikit-image for each pair": each("all", sys.executable, "-c", SCRIPT),
        "3 changed, every output": [[*ours, "three", "--out", "out"]],
        "3 changed, `--json`": [[*ours, "three", "--json"]],
        "3 changed, odiff for each pair": each("three", odiff, after=["odiff.png"]),
    }
    times = {name: [] for name in rivals}
    for _ in range(runs):
        for name, commands in rivals.items():
            times[name].append(sum(box.run(command, codes=(0, 1, 22))[0] for command in commands))
    for name, taken in times.items():
        print(f"| {name} | {statistics.median(taken):.2f} s |")
    print(
        f"| Peak memory, 30 changed | {box.peak_megabytes([*ours, 'all', '--out', 'out']):.0f} MB |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("odiff", help="the path of odiff's own program, not of its Node wrapper")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as no_logs, sandbox(no_logs) as box:
        render(box.folder)
        measure(box, options.odiff, options.runs)
