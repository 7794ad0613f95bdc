"""Measure an object where it is: in the pixels that change when it is hidden."""

import math

import cv2
import numpy as np

from delegation.pictures import PictureError, comparing, drawing, loading
from delegation.pictures.loading import Pixels
from delegation.pictures.records import Box, ObjectMeasures, RegionStatistics

# The most by which two shots of one scene may differ, in mean luma.
REPEATABLE = 1.5

_MASK_LEVELS = 19
_BRIGHT = 225


def luma_of(pixels: Pixels) -> Pixels:
    luma: Pixels = 0.2126 * pixels[..., 0] + 0.7152 * pixels[..., 1] + 0.0722 * pixels[..., 2]
    return luma


def mean_difference(first: str, second: str) -> float:
    a, b = loading.load(first), loading.load(second)
    return float(np.abs(luma_of(a) - luma_of(b)).mean()) if a.shape == b.shape else math.inf


def measure(on: str, off: str, rect: Box | None = None, folder: str = "") -> ObjectMeasures:
    shown, hidden = loading.load(on), loading.load(off)
    if shown.shape != hidden.shape:
        sizes = "{}x{} and {}x{}".format(*loading.dimensions(shown), *loading.dimensions(hidden))
        raise PictureError(f"{on} and {off} differ in size: {sizes}")
    apart = cv2.absdiff(shown, hidden).sum(axis=2, dtype=np.uint16)
    is_object, texture = apart >= _MASK_LEVELS, Texture(luma_of(shown))
    mask, outside, frame = map(texture.of, (is_object, ~is_object, np.ones_like(is_object)))
    marked = is_object * np.uint8(255)
    scene = ObjectMeasures(
        loading.dimensions(shown),
        int(np.count_nonzero(apart)),
        comparing.box_around(marked),
        mask,
        outside,
        frame,
        _ratio(mask.sharpness, outside.sharpness),
        _ratio(mask.luma_median, outside.luma_median),
    )
    if rect:
        x, y, width, height = rect
        inside = np.zeros_like(is_object)
        inside[y : y + height, x : x + width] = True
        scene.in_rect = texture.of(inside)
    if folder:
        sheet = drawing.PictureWriter(folder, "object")
        sheet.copy("on", on, shown)
        sheet.copy("off", off, hidden)
        sheet.marks("mask", shown, marked)
        scene.drawn = sheet.drawn
    return scene


def _ratio(inside: float | None, outside: float | None) -> float | None:
    return inside / outside if inside is not None and outside else None


class Texture:
    """Every window's values, from which each region takes its own."""

    def __init__(self, luma: Pixels) -> None:
        self._luma = luma
        # 5x5 windows from even corners, and 9x9 ones from odd corners.
        self._small = tuple(max(0, (side - 6) // 2 + 1) for side in luma.shape)
        self._large = tuple(max(0, (side - 11) // 2 + 1) for side in luma.shape)
        samples = _across(luma, range(5), self._small)
        mean = sum(samples) / 25
        self._sd = np.sqrt(np.asarray(sum((sample - mean) ** 2 for sample in samples)) / 25)
        # These lack the outermost pixels, so their even corners are the picture's odd ones.
        gx, gy = (luma[1:-1, 2:] - luma[1:-1, :-2]) / 2, (luma[2:, 1:-1] - luma[:-2, 1:-1]) / 2
        self._slope = np.sqrt(gx * gx + gy * gy)
        a, b, c = (self._sums(u * v) for u, v in ((gx, gx), (gy, gy), (gx, gy)))
        self._has_slope = a + b >= 1e-6
        self._coherence = np.sqrt((a - b) ** 2 + 4 * c * c) / np.maximum(a + b, 1e-6)

    def _sums(self, values: Pixels) -> Pixels:
        rows, columns = self._large
        down: Pixels = np.asarray(sum(values[y::2][:rows] for y in range(9)))
        return np.asarray(sum(down[:, x::2][:, :columns] for x in range(9)))

    def of(self, region: Pixels) -> RegionStatistics:
        sd = self._sd[np.logical_and.reduce(_across(region, range(5), self._small))]
        is_inside = np.logical_and.reduce(_across(region, range(1, 10, 2), self._large))
        coherence = self._coherence[is_inside & self._has_slope]
        beside = region[1:-1, :-2] & region[1:-1, 2:] & region[:-2, 1:-1] & region[2:, 1:-1]
        luma = self._luma[region]
        return RegionStatistics(
            pixels=luma.size,
            sd_windows=sd.size,
            sd_median=_median(sd),
            sd_mean=_mean(sd),
            coherence_windows=coherence.size,
            coherence_median=_median(coherence),
            sharpness=_mean(self._slope[region[1:-1, 1:-1] & beside]),
            luma_median=_median(luma),
            luma_mean=_mean(luma),
            luma_max=float(luma.max()) if luma.size else None,
            share_above_225=_mean(luma > _BRIGHT),
        )


def _across(values: Pixels, offsets: range, windows: tuple[int, ...]) -> list[Pixels]:
    """Return for each place in a window its value in every window."""
    return [values[y::2, x::2][: windows[0], : windows[1]] for y in offsets for x in offsets]


def _median(values: Pixels) -> float | None:
    """Return the median, which of an even number is the upper of the middle two."""
    middle = values.size // 2
    return float(np.partition(values, middle)[middle]) if values.size else None


def _mean(values: Pixels) -> float | None:
    return float(values.mean()) if values.size else None
