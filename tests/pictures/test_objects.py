"""An object's measures, against those of the program that they come from."""

import json
import math
import shutil

import numpy as np
import pytest
from PIL import Image

from delegation.pictures import objects
from delegation.scorecard.objects import document
from tests.repository import card
from tests.support import SCORE, posix_only

EXPECTED = json.loads((SCORE / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED["scenes"])
def test_every_value(name):
    expected = {key: value for key, value in EXPECTED["scenes"][name].items() if key != "note"}
    on, off = (str(SCORE / expected.pop(side)) for side in ("on", "off"))
    found = json.loads(json.dumps(document(objects.measure(on, off, expected.pop("rect", None)))))
    assert found == {key: pytest.approx(value, abs=1e-6) for key, value in expected.items()}


def draws(seed, *shape):
    """The demos' generator multiplies in floats."""
    values = []
    for _ in range(math.prod(shape)):
        seed = int(seed * 1103515245.0 + 12345) % 2**31
        values.append(seed / (2**31 - 1) - 0.5)
    return np.reshape(values, shape)


def whole(luma):
    return objects.Texture(luma).of(np.ones(luma.shape, bool))


def test_the_published_demos(home):
    lines = 90 + 6 * draws(12345, 256, 256)
    lines[20:211:38] = 220
    found = whole(lines)
    assert round(found.sd_mean, 2) == 8.89
    assert round(found.sd_median, 2) == 1.73
    assert found.sd_windows == 15876
    grain, noise = draws(7, 2, 192, 192)
    stripes = 120 + 14 * np.sin(1.7 * np.arange(192))[:, None] + 8 * noise
    found = [
        (round(p.std(), 2), round(whole(p).coherence_median, 3))
        for p in (120 + 40 * grain, stripes)
    ]
    assert found == [(11.59, 0.136), (10.15, 0.947)]
    Image.fromarray(square := np.full((128, 128), 60, np.uint8)).save("off.png")
    square[40:88, 40:88] = np.round(140 + 24 * draws(99, 48, 48))
    Image.fromarray(square).save("on.png")
    found = home.json("score", "object", "on.png", "off.png")
    medians = [round(found[region]["sd_median"], 2) for region in ("frame", "mask")]
    assert found["mask"]["pixels"] == 2304
    assert medians == [0, 6.75]


@pytest.mark.parametrize("size", [(1, 1), (3, 40), (10, 10)])
def test_a_picture_too_small_for_a_window(size):
    assert whole(np.random.default_rng(1).random(size)).coherence_median is None


def scene(repository, on, **more):
    shutil.copy(SCORE / f"scenes/{on}.png", repository.root / "on.png")
    shutil.copy(SCORE / "scenes/moved-before.off.png", repository.root / "off.png")
    item = {"id": "hand", "kind": "object", "on": "on.png", "off": "off.png", "min": 5}
    repository.put({"scorecard.toml": card({**item, "measure": "sd_median", **more})})


def test_the_moved_object_reads_better_by_its_mask(repository):
    scene(repository, "moved-before.on")
    repository.commit()
    scene(repository, "moved-after.on")
    item = repository.item("--against", "HEAD", "--out", "out")
    assert (item["change"], item["value"]) == ("better", pytest.approx(5.967109853))
    assert "hand/evidence/object/mask.png" in repository.read("out/index.html")
    with Image.open(repository.root / "out/hand/evidence/object/mask.png") as mask:
        assert mask.size == (224, 144)


@pytest.mark.parametrize(
    ("on", "cause"), [("moved-before.off", "mask is empty"), ("thin.on", "too thin")]
)
def test_no_mask_never_passes(repository, on, cause):
    scene(repository, on)
    item = repository.item(code=1)
    assert item["status"] == "unmeasurable"
    assert cause in item["reason"]


@posix_only
@pytest.mark.parametrize("name", EXPECTED["repeats"])
def test_shots_must_repeat(repository, name):
    expected = EXPECTED["repeats"][name]
    first, second = (SCORE / expected[side] for side in ("first", "second"))
    assert objects.mean_difference(first, second) == pytest.approx(
        expected["mean_abs_luma"], abs=1e-6
    )
    run = f"if [ -f once ]; then cp {second} on.png; else cp {first} on.png; touch once; fi"
    scene(repository, "thin.on", run=run, repeat=2, min=0)
    assert repository.item(code=None)["status"] == (
        "pass" if expected["repeatable"] else "unmeasurable"
    )
