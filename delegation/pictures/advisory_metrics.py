"""Measures that inform and never judge, since their values depend on the build."""

import math
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress

import cv2
import numpy as np
from PIL import Image

from delegation.pictures.loading import Pixels, grey
from delegation.pictures.records import FeatureMatches

_FEATURES = 1500
# Of a longer page, ORB gets this many pixels from where it first differs.
_ORB_PIXELS = 700_000
_ORB_EDGE = 32
# Butteraugli takes seconds for each million.
_BUTTERAUGLI_PIXELS = 1_000_000


def orb(
    reference: Pixels, candidate: Pixels, top: int
) -> tuple[FeatureMatches | None, Pixels | None]:
    """Match ORB features, and return the matches with a picture of them."""
    rows = max(4 * _ORB_EDGE, _ORB_PIXELS // reference.shape[1])
    top = max(0, min(top - 2 * _ORB_EDGE, len(reference) - rows))
    parts = [pixels[top : top + rows] for pixels in (reference, candidate)]
    if min(size for part in parts for size in part.shape[:2]) < _ORB_EDGE:
        return None, None
    finder = cv2.ORB.create(_FEATURES)
    (ours, known), (theirs, offered) = (finder.detectAndCompute(grey(part), None) for part in parts)
    nearest = (
        cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(known, offered, 2) if ours and theirs[1:] else ()
    )
    good = [best for best, second in nearest if best.distance < 0.75 * second.distance]
    found = FeatureMatches((len(ours), len(theirs)), len(good), 0, None)
    sources = np.array([ours[match.queryIdx].pt for match in good])
    targets = np.array([theirs[match.trainIdx].pt for match in good])
    if good:
        right, down = np.median(targets - sources, axis=0).round(1).tolist()
        found.median_shift = (right, down)
    if len(good) >= 4:
        found.inliers = int(cv2.findHomography(sources, targets, cv2.RANSAC, 5.0)[1].sum())
    return found, _arrows(parts[1], sources, targets)


def _arrows(candidate: Pixels, sources: Pixels, targets: Pixels) -> Pixels:
    """Draw on the shot a blue dot for what stayed, and an orange line for what moved."""
    canvas: Pixels = cv2.convertScaleAbs(candidate, alpha=0.5, beta=127)
    for source, target in zip(sources.round().tolist(), targets.round().tolist(), strict=True):
        start, end = (tuple(map(int, point)) for point in (source, target))
        colour = (11, 107, 184) if math.dist(start, end) < 2 else (214, 92, 0)
        cv2.line(canvas, start, end, colour)
        cv2.circle(canvas, end, 1, colour, -1)
    return canvas


def butteraugli(reference: Pixels, candidate: Pixels) -> float | None:
    program = shutil.which("butteraugli_main") or shutil.which("butteraugli")
    if not program or reference.size // 3 > _BUTTERAUGLI_PIXELS:
        return None
    with tempfile.TemporaryDirectory() as folder:
        paths = [os.path.join(folder, name) for name in ("a.png", "b.png")]
        for path, pixels in zip(paths, (reference, candidate), strict=True):
            Image.fromarray(pixels).save(path, compress_level=1)
        with suppress(OSError, subprocess.SubprocessError, ValueError, IndexError):
            done = subprocess.run([program, *paths], capture_output=True, timeout=60, check=True)
            return float(done.stdout.split()[0])
    return None
