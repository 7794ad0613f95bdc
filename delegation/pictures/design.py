"""The design gate: is each shot like its design, and if not, where and how?"""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext

import cv2

from delegation.phrases import listing, plural, threshold
from delegation.pictures import (
    PictureError,
    advisory_metrics,
    changed_areas,
    comparing,
    drawing,
    loading,
)
from delegation.pictures.loading import Pixels
from delegation.pictures.records import Difference, Limits, Pair, Size
from delegation.system import files

# Pairs with more pixels than this take turns, which bounds the memory.
_LARGE = 6_000_000


class DesignCheck:
    def __init__(self, limits: Limits, folder: str = "", is_thorough: bool = False) -> None:
        """Put failures' pictures in `folder`. A thorough check always adds ORB and Butteraugli."""
        self._limits, self._folder, self._is_thorough = limits, folder, is_thorough
        self._room = threading.Lock()

    def judge(self, pairs: list[Pair]) -> None:
        # Threads for whole pairs keep the cores busier than OpenCV's own for each step.
        cv2.setNumThreads(0)
        longest_first = sorted(pairs, key=lambda pair: -files.size(pair.reference))
        with ThreadPoolExecutor(min(3, os.cpu_count() or 1)) as pool:
            list(pool.map(self._judge, longest_first))

    def _judge(self, pair: Pair) -> None:
        if not pair.candidates:
            pair.status, pair.reason = "skipped", "no shot has this name"
        elif len(pair.candidates) > 1:
            pair.status, pair.reason = "ambiguous", f"it could be {listing(pair.candidates)}"
        else:
            try:
                self._measure(pair, pair.candidates[0])
            except PictureError as error:
                pair.status, pair.reason = "unmeasurable", str(error)

    def _measure(self, pair: Pair, candidate: str) -> None:
        size = loading.size_of(pair.reference)
        if not self._is_thorough and loading.are_same_bytes(pair.reference, candidate):
            pair.reference_size = pair.candidate_size = size
            pair.difference = comparing.zero_difference(*size)
            pair.status, pair.reason = self._verdict(pair.difference, pair.is_strict)
            return
        turn: AbstractContextManager[object] = (
            self._room if size[0] * size[1] > _LARGE else nullcontext()
        )
        with turn:
            self._compare(pair, loading.load(pair.reference), loading.load(candidate))

    def _compare(self, pair: Pair, design: Pixels, shot: Pixels) -> None:
        sizes = pair.reference_size, pair.candidate_size = (
            loading.dimensions(design),
            loading.dimensions(shot),
        )
        if sizes[0] != sizes[1]:
            pair.status, pair.reason = "fail", _unequal(*sizes)
            canvas = max(sizes[0][0], sizes[1][0]) * max(sizes[0][1], sizes[1][1])
            if self._folder and canvas <= loading.MAX_PIXELS:
                both = drawing.on_one_canvas(design, shot)
                self._draw(pair, design, shot, both[0], comparing.compare(*both))
            return
        compared = comparing.compare(design, shot)
        pair.difference = compared.difference
        pair.status, pair.reason = self._verdict(pair.difference, pair.is_strict)
        if self._is_thorough:
            pair.butteraugli = advisory_metrics.butteraugli(design, shot)
        if pair.status != "fail" and not self._is_thorough:
            return
        if pair.is_strict:
            cv2.threshold(compared.heat, 0, 255, cv2.THRESH_BINARY, dst=compared.marked)
        box = comparing.box_around(compared.marked)
        pair.orb, arrows = advisory_metrics.orb(design, shot, box[1] if box else 0)
        if pair.status == "fail":
            pair.patches = changed_areas.find(design, shot, compared.marked)
            if self._folder:
                self._draw(pair, design, shot, design, compared, arrows)

    def _draw(
        self,
        pair: Pair,
        design: Pixels,
        shot: Pixels,
        ground: Pixels,
        compared: comparing.PixelComparison,
        arrows: Pixels | None = None,
    ) -> None:
        sheet = drawing.PictureWriter(self._folder, f"{pair.name}.failure")
        sheet.copy("design", pair.reference, design)
        sheet.copy("shot", pair.candidates[0], shot)
        sheet.marks("difference", ground, compared.marked)
        sheet.heat(compared.heat)
        if arrows is not None:
            sheet.photo("matches", arrows)
        pair.drawn = sheet.drawn

    def _verdict(self, found: Difference, is_strict: bool) -> tuple[str, str]:
        limits, faults = self._limits, []
        most = threshold(limits.max_changed)
        if is_strict:
            count = found.unequal_pixels
            return (
                ("fail", f"{plural(count, 'pixel')} changed, and none may")
                if count
                else ("pass", "")
            )
        if found.changed_ratio > limits.max_changed:
            faults.append(f"{found.changed_ratio:.1%} of pixels changed (at most {most})")
        if found.ssim is not None and found.ssim < limits.min_ssim:
            faults.append(f"SSIM is {found.ssim:.3f} (at least {limits.min_ssim:g})")
        if found.largest_stray > limits.max_stray:
            faults.append(
                f"{found.largest_stray:,} stray pixels lie together (at most {limits.max_stray:,})"
            )
        if not faults and found.ssim is None:
            return "unmeasurable", f"SSIM needs {comparing.WINDOW} pixels each way"
        return "fail" if faults else "pass", "; ".join(faults)


def _unequal(design: Size, shot: Size) -> str:
    sizes = "the sizes differ: the design is {}x{} and the shot {}x{}".format(*design, *shot)
    for name, large, small in (("design", design, shot), ("shot", shot, design)):
        for scale, words in ((2, "twice"), (3, "3 times"), (4, "4 times"), (1.5, "1.5 times")):
            if all(abs(a - scale * b) < scale for a, b in zip(large, small, strict=True)):
                return (
                    f"{sizes}; the {name} is at {words} the scale ({scale}x), so make both at one"
                )
    return sizes
