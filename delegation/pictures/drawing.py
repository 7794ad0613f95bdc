"""Pictures that show a person, or an agent, what was measured."""

import os
import shutil
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

from delegation.pictures.loading import Pixels, grey

_MARK = (200, 0, 90)
# A pale copy of the picture, with the last entry kept for what is marked. A palette is also the
# quickest to write.
_PALE = [level for index in range(255) for level in [191 + index // 4] * 3] + list(_MARK)
# Small differences matter, so the scale is stretched at that end.
_LEVELS = (np.sqrt(np.arange(256) / 255) * 255).astype(np.uint8)
_HEAT = cv2.applyColorMap(_LEVELS, cv2.COLORMAP_INFERNO)[..., ::-1].ravel().tolist()
_SHOWN_BY_BROWSERS = (".png", ".jpg", ".jpeg", ".webp")


class PictureWriter:
    """The pictures of one pair or object. `drawn` has their paths from the outer folder."""

    def __init__(self, outer: str, name: str) -> None:
        self._outer, self._name = outer, name
        self.drawn: dict[str, str] = {}
        os.makedirs(os.path.join(outer, name), exist_ok=True)

    def _path(self, what: str, suffix: str) -> str:
        self.drawn[what] = f"{self._name}/{what}{suffix}"
        return os.path.join(self._outer, self.drawn[what])

    def copy(self, what: str, path: str, pixels: Pixels) -> None:
        if (suffix := os.path.splitext(path)[1].lower()) in _SHOWN_BY_BROWSERS:
            shutil.copyfile(path, self._path(what, suffix))
        else:
            Image.fromarray(pixels).save(self._path(what, ".png"), compress_level=1)

    def photo(self, what: str, pixels: Pixels) -> None:
        Image.fromarray(pixels).save(self._path(what, ".jpg"), quality=90)

    def marks(self, what: str, pixels: Pixels, marked: Pixels) -> None:
        pale = grey(pixels)
        np.bitwise_and(pale, 0xF0, out=pale)
        self._indexed(what, cv2.max(pale, marked, dst=pale), _PALE)

    def heat(self, levels: Pixels) -> None:
        self._indexed("heat", levels, _HEAT)

    def _indexed(self, what: str, levels: Pixels, palette: Sequence[float]) -> None:
        image = Image.frombuffer("P", levels.shape[::-1], levels, "raw", "P", 0, 1)
        image.putpalette(bytes(map(int, palette)))
        image.save(self._path(what, ".png"), compress_level=1)


def on_one_canvas(first: Pixels, second: Pixels) -> tuple[Pixels, Pixels]:
    """Pad both pictures to one size from the top left, with a colour of its own."""
    height, width = (max(first.shape[axis], second.shape[axis]) for axis in (0, 1))

    def padded(pixels: Pixels) -> Pixels:
        below, beside = height - pixels.shape[0], width - pixels.shape[1]
        return cv2.copyMakeBorder(pixels, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=_MARK)

    return padded(first), padded(second)
