"""Where two pictures differ, in numbers that an agent can act on."""

import cv2
import numpy as np

from delegation.pictures.loading import Pixels, grey
from delegation.pictures.records import Box, ChangedArea

_MOST = 8
# Changes that are about this near to each other are one patch.
_CELL = 8
_MAX_SHIFT = 40
_SAMPLE = 320


def find(reference: Pixels, candidate: Pixels, marked: Pixels) -> list[ChangedArea]:
    """Find the patches that differ, the largest first."""
    grown = cv2.dilate(marked, np.ones((_CELL, _CELL), np.uint8), anchor=(0, 0))
    cells = np.ascontiguousarray(grown[::_CELL, ::_CELL])
    areas = cv2.connectedComponentsWithStats(cells, connectivity=8)[2][1:]
    patches = []
    for x, y, width, height, _ in areas[np.argsort(-areas[:, 4], kind="stable")[:_MOST]] * _CELL:
        left, top, width, height = cv2.boundingRect(marked[y : y + height, x : x + width])
        box = (int(x + left), int(y + top), width, height)
        sample = _part((*box[:2], width, min(height, _SAMPLE)))
        colours = (
            _commonest(pixels[sample][marked[sample] > 0]) for pixels in (reference, candidate)
        )
        size = cv2.countNonZero(marked[_part(box)])
        patches.append(
            ChangedArea(box, size, next(colours), next(colours), _shift(reference, candidate, box))
        )
    return sorted(patches, key=lambda patch: -patch.pixels)


def _part(box: Box, margin: int = 0) -> tuple[slice, slice]:
    x, y, width, height = box
    return slice(max(0, y - margin), y + height + margin), slice(
        max(0, x - margin), x + width + margin
    )


def _commonest(pixels: Pixels) -> str:
    some = pixels[:: 1 + len(pixels) // 4000]
    colours, counts = np.unique(some @ np.array([1 << 16, 1 << 8, 1]), return_counts=True)
    return f"#{colours[counts.argmax()]:06x}"


def _shift(reference: Pixels, candidate: Pixels, box: Box) -> tuple[int, int] | None:
    """Find where the candidate has the start of this part, if it fits far better there."""
    x, y, width, height = box
    start = (x, y, min(width, _SAMPLE), min(height, _SAMPLE))
    # With a little of its surroundings, or a plain shape would fit anywhere inside itself.
    own, around = _part(start, 2), _part(start, _MAX_SHIFT)
    sought = grey(reference[own])
    errors = cv2.matchTemplate(grey(candidate[around]), sought, cv2.TM_SQDIFF)
    left, top = own[1].start - around[1].start, own[0].start - around[0].start
    least, _, (best_x, best_y), _ = cv2.minMaxLoc(errors)
    # What is gone can still fit plain colour, or a twin that the design has there too.
    height, width = sought.shape
    twin = grey(reference[around])[best_y : best_y + height, best_x : best_x + width]
    rivals = (errors[top, left], sought.var() * sought.size, cv2.norm(sought, twin, cv2.NORM_L2SQR))
    is_found = max(least, 0) + 1 < 0.6 * min(map(float, rivals))
    return (best_x - left, best_y - top) if is_found else None
