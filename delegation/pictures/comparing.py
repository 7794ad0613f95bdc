"""The measures of two pictures of one size. Only the parts that differ cost any time."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from delegation.pictures.loading import STRIP, Pixels, grey
from delegation.pictures.records import Box, Difference

CHANGED_LEVELS = 9
WINDOW = 7

_STRAY_LEVELS = 24
_STRAY_SQUARE = np.ones((9, 9), np.uint8)
_REACH = WINDOW - 1


class PixelComparison(NamedTuple):
    difference: Difference
    # Each pixel's largest difference in any channel.
    heat: Pixels
    # Not 0 where a pixel is changed or stray.
    marked: Pixels


def zero_difference(width: int, height: int) -> Difference:
    return Difference(width * height, ssim=1.0 if min(width, height) >= WINDOW else None)


def box_around(mask: Pixels) -> Box | None:
    x, y, width, height = cv2.boundingRect(mask)
    return (x, y, width, height) if width else None


def compare(first: Pixels, second: Pixels) -> PixelComparison:
    height, width, _ = first.shape
    found, lost, squares = zero_difference(width, height), 0.0, 0.0
    heat, changed, stray = (np.zeros((height, width), np.uint8) for _ in range(3))
    for top in range(0, height, STRIP):
        rows, start = slice(top, top + STRIP), max(0, top - _REACH)
        # The strip's own rows, and those that a window or a square which touches them can reach.
        own, around = slice(top - start, top - start + STRIP), slice(start, top + STRIP + _REACH)
        apart = cv2.absdiff(first[around], second[around])
        if not (box := box_around(apart.reshape(len(apart), -1))):
            continue
        columns = slice(max(0, box[0] // 3 - _REACH), (box[0] + box[2] + 2) // 3 + _REACH)
        a, b, apart = first[around, columns], second[around, columns], apart[own, columns]
        greys = grey(a), grey(b)
        lost += _lost_similarity(*(picture[own.start :] for picture in greys))
        heat[rows, columns] = largest = _largest_channel(apart)
        changed[rows, columns] = _at_least(grey(apart), CHANGED_LEVELS)
        found.changed_pixels_grey_first += _count(cv2.absdiff(*greys)[own], CHANGED_LEVELS)
        found.changed_pixels_any_channel += _count(largest, CHANGED_LEVELS)
        found.unequal_pixels += cv2.countNonZero(largest)
        found.max_channel_diff = max(found.max_channel_diff, int(largest.max()))
        found.mae += cv2.norm(apart, cv2.NORM_L1) / first.size
        squares += cv2.norm(apart, cv2.NORM_L2SQR)
        if _count(largest, _STRAY_LEVELS + 1):
            beyond = _largest_channel(cv2.max(_beyond(a, b), _beyond(b, a))[own])
            stray[rows, columns] = _at_least(beyond, _STRAY_LEVELS + 1)
    found.changed_pixels, found.changed_box = cv2.countNonZero(changed), box_around(changed)
    found.changed_ratio = found.changed_pixels / found.pixels
    found.rmse, found.largest_stray = math.sqrt(squares / first.size), _largest_patch(stray)
    if found.ssim is not None:
        found.ssim -= lost / ((height - _REACH) * (width - _REACH))
    return PixelComparison(found, heat, cv2.max(changed, stray, dst=changed))


def _at_least(levels: Pixels, least: int) -> Pixels:
    return cv2.threshold(levels, least - 1, 255, cv2.THRESH_BINARY)[1]


def _count(levels: Pixels, least: int) -> int:
    return cv2.countNonZero(_at_least(levels, least))


def _largest_channel(pixels: Pixels) -> Pixels:
    red, green, blue = cv2.split(pixels)
    return cv2.max(cv2.max(red, green), blue)


def _beyond(pixels: Pixels, other: Pixels) -> Pixels:
    """Measure how far each sample lies outside the range that the other picture has around it."""
    over = cv2.subtract(pixels, cv2.dilate(other, _STRAY_SQUARE))
    return cv2.max(over, cv2.subtract(cv2.erode(other, _STRAY_SQUARE), pixels))


def _largest_patch(mask: Pixels) -> int:
    """Measure the largest patch, by runs of rows, as labels for a long page take much memory."""
    is_used = np.concatenate([[False], mask.max(axis=1) > 0, [False]])
    edges, largest = np.flatnonzero(is_used[1:] != is_used[:-1]), 0
    for top, bottom in zip(edges[::2], edges[1::2], strict=True):
        if cv2.countNonZero(rows := mask[top:bottom]) > largest:
            x, _, width, _ = cv2.boundingRect(rows)
            sizes = cv2.connectedComponentsWithStats(rows[:, x : x + width], connectivity=8)[2]
            largest = max(largest, int(sizes[1:, cv2.CC_STAT_AREA].max()))
    return largest


def _lost_similarity(first: Pixels, second: Pixels) -> float:
    """Return the sum of 1 - SSIM over the windows that lie wholly inside.

    The sums are whole numbers, so no precision is lost before the last division.
    """
    if min(first.shape) < WINDOW:
        return 0

    def sums(values: Pixels) -> Pixels:
        edge = WINDOW // 2
        return cv2.boxFilter(values, cv2.CV_32S, (WINDOW, WINDOW), normalize=False)[
            edge:-edge, edge:-edge
        ]

    count, a, b = WINDOW * WINDOW, first.astype(np.uint16), second.astype(np.uint16)
    sum_a, sum_b = sums(first), sums(second)
    products, squares = 2 * sum_a * sum_b, sum_a * sum_a + sum_b * sum_b
    covariances = 2 * count * sums(a * b) - products
    variances = count * (sums(a * a) + sums(b * b)) - squares
    light, contrast = np.float32(6.5025 * count**2), np.float32(58.5225 * count * (count - 1))
    shared = (products.astype(np.float32) + light) * (covariances.astype(np.float32) + contrast)
    whole = (squares.astype(np.float32) + light) * (variances.astype(np.float32) + contrast)
    return float(cv2.sumElems((whole - shared) / whole)[0])
