"""Measure pictures, and take them. All but `records` and `pairing` need an extra."""

from importlib.util import find_spec

from delegation.errors import DelegationError

_MODULES = {"pictures": ("numpy", "PIL", "cv2"), "browser": ("numpy", "PIL", "cv2", "playwright")}


class PictureError(DelegationError):
    """A picture cannot be measured. The message names the file and the cause."""


def require_extra(extra: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        command = f"uv tool install --python 3.14 '.[{extra}]'"
        how = f"in the folder that you installed from, run `{command}`"
        raise PictureError(f"this needs delegation[{extra}]; {how}, or the same with pip")
