"""Which shot goes with which design."""

import os
import unicodedata
from collections import defaultdict
from pathlib import Path

from delegation.phrases import storable
from delegation.pictures import PictureError
from delegation.pictures.records import Pair

SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif")


def pictures_in(place: str) -> dict[str, str]:
    """Find pictures, by their names from there. Hidden files and folders are passed over."""
    if not os.path.isdir(place):
        return {storable(os.path.basename(place)): place} if os.path.exists(place) else {}
    found = {}
    for folder, inner, names in os.walk(place):
        inner[:] = [name for name in inner if not name.startswith(".")]
        for path in (Path(folder, name) for name in names if not name.startswith(".")):
            if path.suffix.lower() in SUFFIXES:
                found[storable(path.relative_to(place).as_posix())] = str(path)
    return dict(sorted(found.items()))


def _by_stem(pictures: dict[str, str]) -> dict[str, list[str]]:
    names = defaultdict(list)
    for name in pictures:
        names[_stem(name)].append(name)
    return names


def _stem(name: str) -> str:
    # macOS may keep an accent apart from its letter.
    return unicodedata.normalize("NFC", Path(name).stem).casefold()


def pair_up(reference: str, candidate: str) -> list[Pair]:
    """Pair designs and shots by name, in any format, and by folder where names are shared."""
    for place in (reference, candidate):
        if not os.path.exists(place):
            raise PictureError(f"{place}: there is no such file or folder")
    designs, shots = pictures_in(reference), pictures_in(candidate)
    if not os.path.isdir(reference) and not os.path.isdir(candidate):
        return [Pair(name, reference, [candidate]) for name in designs]
    namesakes, offered, pairs = _by_stem(designs), _by_stem(shots), []
    for name, path in designs.items():
        found = offered[_stem(name)]
        if len(namesakes[_stem(name)]) > 1:
            found = [shot for shot in found if os.path.dirname(shot) == os.path.dirname(name)]
        pairs.append(Pair(name, path, [shots[shot] for shot in found]))
    return pairs
