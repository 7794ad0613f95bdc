"""Any picture as 8-bit sRGB, upright and laid on white. Nothing is ever resized."""

import filecmp
import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from delegation.pictures import PictureError
from delegation.pictures.records import Size

Pixels = NDArray[Any]

MAX_PIXELS = 50_000_000
# Work goes by this many rows, so that its temporary copies stay in the processor's cache.
STRIP = 128

# No other reader is tried: that of EPS would start a program.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_BITS_PER_SAMPLE = 258
_PNG_DEPTH_AT = 24

# Our own limit is lower, and it has a better message.
Image.MAX_IMAGE_PIXELS = None
warnings.filterwarnings("ignore", module="PIL")


@contextmanager
def _opened(path: str) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                size = f"{image.width}x{image.height}"
                raise PictureError(f"{path}: {size} is over the limit of {MAX_PIXELS:,} pixels")
            yield image
    except UnidentifiedImageError:
        raise PictureError(f"{path}: {_what_else(path)}") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None) or f"it is cut off or damaged ({error})"
        raise PictureError(f"{path}: {cause}") from None


def _head(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(64)


def _what_else(path: str) -> str:
    if (head := _head(path)).startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer, not a picture; run `git lfs pull`"
    if not head:
        return "the file is empty"
    return f"it is cut off or damaged, or no picture in any of {', '.join(_FORMATS)}"


def size_of(path: str) -> Size:
    """Return a picture's size, and check that the file is whole, by its checksums if a PNG."""
    with _opened(path) as image:
        if image.format == "PNG" and "exif" not in image.info:
            image.verify()
            return image.size
    return dimensions(load(path))


def load(path: str) -> Pixels:
    with _opened(path) as image:
        if image.format == "PNG":
            # Decoding alone would let a file through that lacks its end.
            image.verify()
    with _opened(path) as image:
        profile, turn = (
            image.info.get("icc_profile"),
            image.getexif().get(ExifTags.Base.Orientation),
        )
        if _has_16_bits(image, path):
            image = _reduced(image, path)
            image.getexif()[ExifTags.Base.Orientation] = turn
        ImageOps.exif_transpose(image, in_place=True)
        alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
        colours = _in_srgb(image, profile, path) if profile else image
        return _on_white(colours, alpha if alpha and alpha.getextrema() != (255, 255) else None)


def _has_16_bits(image: Image.Image, path: str) -> bool:
    if image.format == "TIFF":
        return bool(np.max(image.getexif().get(_BITS_PER_SAMPLE, 8)) == 16)
    return image.format == "PNG" and _head(path)[_PNG_DEPTH_AT] == 16


def _reduced(image: Image.Image, path: str) -> Image.Image:
    """Reduce a picture to 8 bits by rounding, where Pillow would cut off the low byte or clip."""
    samples = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise ValueError("its 16-bit samples cannot be read")
    narrow: Pixels = cv2.convertScaleAbs(samples, alpha=1 / 257)
    if narrow.ndim == 3:
        return Image.fromarray(narrow[..., [2, 1, 0, 3][: narrow.shape[2]]])
    is_shown = samples != image.info.get("transparency", -1)
    return Image.fromarray(np.dstack([narrow, is_shown * np.uint8(255)]))


def _in_srgb(image: Image.Image, profile: bytes, path: str) -> Image.Image:
    try:
        given = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        mode = {"GRAY": "L", "CMYK": "CMYK"}.get(given.profile.xcolor_space.strip(), "RGB")
        intent = ImageCms.Intent.RELATIVE_COLORIMETRIC
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(image.convert(mode), given, srgb, intent, "RGB") or image
    except (ImageCms.PyCMSError, OSError) as error:
        raise PictureError(f"{path}: its colour profile cannot be used ({error})") from None


def _on_white(colours: Image.Image, alpha: Image.Image | None) -> Pixels:
    width, height = colours.size
    pixels = np.empty((height, width, 3), np.uint8)
    for top in range(0, height, STRIP):
        rows = (0, top, width, min(top + STRIP, height))
        part = colours.crop(rows)
        strip = np.asarray(part if part.mode == "RGB" else part.convert("RGB"))
        if alpha:
            cover = np.asarray(alpha.crop(rows), np.uint16)[..., None]
            strip = (strip * cover + 255 * (255 - cover) + 127) // 255
        pixels[top : top + STRIP] = strip
    return pixels


def grey(pixels: Pixels) -> Pixels:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def dimensions(pixels: Pixels) -> Size:
    return pixels.shape[1], pixels.shape[0]


def are_same_bytes(first: str, second: str) -> bool:
    is_as_long = os.path.getsize(first) == os.path.getsize(second)
    return is_as_long and filecmp.cmp(first, second, shallow=False)
