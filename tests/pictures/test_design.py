"""The design gate, against values from scikit-image and OpenCV."""

import json
import shutil
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from delegation.pictures import PictureError, comparing, loading, pairing
from delegation.pictures.design import DesignCheck
from delegation.pictures.records import Limits
from delegation.scorecard import designs
from tests.repository import card
from tests.support import SCORE, posix_only

EXPECTED = json.loads((SCORE / "expected.json").read_text())["pairs"]
CARD = SCORE / "pairs/identical/reference.png"


def judged(reference, candidate):
    DesignCheck(Limits()).judge(pairs := pairing.pair_up(str(reference), str(candidate)))
    return json.loads(json.dumps(designs.document(pairs[0])))


def named(name):
    return judged(*(SCORE / EXPECTED[name][side] for side in ("reference", "candidate")))


@pytest.mark.parametrize("name", EXPECTED)
def test_every_value(name):
    found, expected = named(name), dict(EXPECTED[name])
    margins = dict.fromkeys(found.keys() & expected.keys() - {"informative"}, 1e-6)
    if expected["tolerance"] == "decoder":
        margins = {"changed_ratio": 0.005, "ssim": 0.002, "mae": 0.5, "rmse": 0.5}
    assert expected.keys() - found.keys() == {"note", "reference", "candidate", "tolerance"}
    for key, margin in margins.items():
        assert found[key] == pytest.approx(expected[key], abs=margin), key


@pytest.mark.parametrize(
    ("name", "status", "stray"),
    [("missing-icon", "fail", 205), ("hue-swap", "fail", 4174), ("antialias", "pass", 4)],
)
def test_stray_pixels_catch_what_ratio_and_ssim_pass(name, status, stray):
    found = named(name)
    assert (found["passes_design_gate"], found["status"], found["largest_stray"]) == (
        True,
        status,
        stray,
    )
    assert named("enc-jpeg")["status"] == "pass"


def test_a_failure_is_explained_in_numbers():
    padding, (icon,) = named("padding"), named("missing-icon")["changed_boxes"]
    assert padding["likely_shift"] == padding["informative"]["orb"]["median_shift"] == [4, 4]
    assert (icon["box"], icon["shift"]) == (EXPECTED["missing-icon"]["changed_box"], None)
    assert named("hue-swap")["likely_shift"] is None
    assert "the design is at twice the scale" in named("size-2x")["reason"]


@pytest.mark.parametrize("seed", range(12))
def test_going_by_strips_gives_what_the_plain_formulas_do(monkeypatch, seed):
    monkeypatch.setattr(comparing, "STRIP", 8)
    chance = np.random.default_rng(seed)
    height, width = chance.integers(7, 70, 2)
    first = chance.integers(100, 140, (height, width, 3), np.uint8)
    second = first.copy()
    for _ in range(3):
        y, x = chance.integers((height, width))
        second[y : y + chance.integers(1, 20), x : x + chance.integers(1, 20)] = chance.integers(
            256, size=3
        )
    a, b = (
        sliding_window_view(loading.grey(p), (7, 7)).reshape(-1, 49) * 1.0 for p in (first, second)
    )
    m1, m2 = a.mean(1), b.mean(1)
    covariance = ((a - m1[:, None]) * (b - m2[:, None])).sum(1) / 48
    contrast = (2 * covariance + 58.5225) / (a.var(1, ddof=1) + b.var(1, ddof=1) + 58.5225)
    ssim = ((2 * m1 * m2 + 6.5025) / (m1**2 + m2**2 + 6.5025) * contrast).mean()
    stray = np.zeros((height, width), bool)
    for one, other in ((first, second), (second, first)):
        around = sliding_window_view(
            np.pad(other, ((4, 4), (4, 4), (0, 0)), "edge"), (9, 9), (0, 1)
        )
        stray |= ((one - 24.0 > around.max((3, 4))) | (one + 24.0 < around.min((3, 4)))).any(2)
    sizes = np.bincount(cv2.connectedComponents(stray.astype(np.uint8))[1].ravel())[1:]
    found = comparing.compare(first, second).difference
    assert (found.ssim, found.mae) == pytest.approx(
        (ssim, abs(first * 1.0 - second).mean()), abs=1e-7
    )
    assert found.largest_stray == max(sizes, default=0)


@pytest.mark.parametrize("suffix", ["png", "webp", "tiff"])
def test_a_rotation_tag(tmp_path, suffix):
    (exif := Image.Exif())[274] = 6
    Image.open(CARD).rotate(90, expand=True).save(
        path := tmp_path / f"a.{suffix}", exif=exif, lossless=True
    )
    assert judged(CARD, path)["unequal_pixels"] == 0
    assert judged(path, path)["reference_size"] == [300, 320]


def test_sixteen_bits_are_rounded_and_transparency_is_laid_on_white(tmp_path):
    cv2.imwrite(
        path := str(tmp_path / "a.png"),
        np.array([[[0, 129, 65280, 65535], [0, 0, 0, 32896]]], np.uint16),
    )
    assert loading.load(path).tolist() == [[[254, 1, 0], [127, 127, 127]]]
    Image.new("P", (1, 1)).save(path, transparency=0)
    assert loading.load(path).tolist() == [[[255, 255, 255]]]


def test_a_print_shops_jpeg(tmp_path):
    Image.open(CARD).convert("CMYK").save(tmp_path / "a.jpg", quality=95)
    assert judged(CARD, tmp_path / "a.jpg")["status"] == "pass"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("lfs-pointer.png", "Git LFS pointer"),
        ("truncated.png", "cut off"),
        ("empty.png", "is empty"),
    ],
)
def test_an_unreadable_file_is_named_with_the_cause(home, name, cause):
    path = SCORE / "unreadable" / name
    for found in (judged(CARD, path), judged(path, path)):
        assert found["status"] == "unmeasurable"
        assert name in found["reason"]
        assert cause in found["reason"]
    assert cause in home.run("score", "pictures", CARD, path, "--json", code=1).stderr


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    content = bytearray(CARD.read_bytes())
    content[16:24] = struct.pack(">II", 90_000, 90_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(PictureError, match="90000x90000 is over the limit of 50,000,000"):
        loading.load(str(tmp_path / "a.png"))


def put(root, files):
    for name, source in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(SCORE / "pairs" / source, root / name)


GOOD, PADDED = "identical/reference.png", "padding/candidate.png"


def test_folders_pair_by_name(home):
    designs = ("Card.png", "lone.png", "two.png", "dark/x.png", "light/x.png", "._Card.png")
    put(home.project / "a", dict.fromkeys(designs, GOOD))
    put(
        home.project / "b",
        dict.fromkeys(("deep/card.PNG", "two.png", "old/two.png", "dark/x.png"), GOOD),
    )
    put(home.project / "b", {"light/x.png": "size-1px/candidate.png"})
    for _ in range(2):
        found = home.json("score", "pictures", "a", "b", "--out", "out", code=1)
    assert {pair["name"]: pair["status"] for pair in found["pairs"]} == {
        "Card.png": "pass",
        "lone.png": "skipped",
        "two.png": "ambiguous",
        "dark/x.png": "pass",
        "light/x.png": "fail",
    }
    drawn = sorted(path.name for path in (home.project / "out").rglob("*.png"))
    assert drawn == ["design.png", "difference.png", "heat.png", "shot.png"]
    (home.project / "none").mkdir()
    assert "No shot is named like" in home.run("score", "pictures", "a", "none", code=1).stdout


def test_without_the_extra_a_line_says_what_to_install():
    bare = (
        "import sys; sys.modules['cv2'] = sys.modules['numpy'] = None; import delegation.cli as c"
    )
    command = [sys.executable, "-c", f"{bare}; sys.exit(c.main(sys.argv[1:]))", "score"]
    done = subprocess.run([*command, "pictures", CARD, CARD], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "delegation[pictures]" in done.stderr


@pytest.fixture
def designed(repository):
    item = {"id": "cards", "kind": "design", "run": "cp shots/* $SCORE_OUT"}
    put(repository.root, {"design/card.png": GOOD, "shots/card.png": "antialias/candidate.png"})
    repository.commit(
        {"scorecard.toml": card({**item, "reference": "design", "candidate": "$SCORE_OUT"})}
    )
    return repository


@posix_only
def test_a_delegate_cannot_bend_the_design(designed):
    shown = designed.delegate(
        f"tee design/card.png < {SCORE}/pairs/{PADDED} > shots/card.png", "--verify", code=1
    )
    assert "its edits hide a failure" in shown
    assert "dx=+4 dy=+4" in shown
    assert "no longer be measured" in designed.delegate(
        "mv shots/card.png shots/x.png", "--verify", code=1
    )


@posix_only
def test_after_approval_no_pixel_may_change_and_the_design_is_kept(designed, home):
    home.run("score", "approve", "cards")
    assert [path.read_bytes() for path in designed.root.glob("design/.designs/*")] == [
        CARD.read_bytes()
    ]
    assert designed.item()["details"]["pairs"][0]["strict"]
    shot = Image.open(designed.root / "shots/card.png").convert("RGB")
    shot.putpixel((1, 1), tuple(level - 1 for level in shot.getpixel((1, 1))))
    shot.save(designed.root / "shots/card.png")
    assert designed.item(code=1)["reason"] == "card.png: 1 pixel changed, and none may"
    shot.save(designed.root / "design/card.png")
    assert "not what was approved" in designed.item(code=1)["reason"]
