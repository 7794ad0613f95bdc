"""What measuring pictures gives. A box is x, y, width and height; None cannot be measured."""

from typing import NamedTuple

from msgspec import Struct

Box = tuple[int, int, int, int]
Size = tuple[int, int]


class Limits(NamedTuple):
    max_changed: float = 0.10
    min_ssim: float = 0.90
    max_stray: int = 100


class Difference(Struct):
    """How two pictures of one size differ. The defaults are those of equal ones."""

    pixels: int
    changed_pixels: int = 0
    changed_ratio: float = 0.0
    changed_box: Box | None = None
    changed_pixels_grey_first: int = 0
    changed_pixels_any_channel: int = 0
    unequal_pixels: int = 0
    ssim: float | None = 1.0
    mae: float = 0.0
    rmse: float = 0.0
    max_channel_diff: int = 0
    largest_stray: int = 0

    def is_within(self, limits: Limits) -> bool:
        """Say whether the difference is within the limits, by ratio and SSIM alone."""
        is_alike = self.ssim is not None and self.ssim >= limits.min_ssim
        return is_alike and self.changed_ratio <= limits.max_changed


class ChangedArea(Struct):
    """A part that changed."""

    box: Box
    pixels: int
    # The most common colour of those pixels, in each picture.
    reference_colour: str
    candidate_colour: str
    # How far right and down the candidate has it, if it seems to have moved.
    shift: tuple[int, int] | None


class FeatureMatches(Struct):
    keypoints: tuple[int, int]
    good: int
    inliers: int
    median_shift: tuple[float, float] | None


class Pair(Struct):
    name: str
    reference: str
    candidates: list[str]
    is_strict: bool = False
    # pass, fail, skipped, ambiguous or unmeasurable.
    status: str = ""
    reason: str = ""
    reference_size: Size | None = None
    candidate_size: Size | None = None
    difference: Difference | None = None
    patches: list[ChangedArea] = []
    orb: FeatureMatches | None = None
    butteraugli: float | None = None
    # By what each shows, its path in the folder that it was drawn in.
    drawn: dict[str, str] = {}

    @property
    def has_failed(self) -> bool:
        return self.status not in ("pass", "skipped")

    @property
    def likely_shift(self) -> tuple[float, float] | None:
        moved = (patch.shift for patch in self.patches if patch.shift)
        matched = self.orb.median_shift if self.orb else None
        return next(moved, matched if matched and any(matched) else None)


class RegionStatistics(Struct):
    pixels: int
    sd_windows: int
    sd_median: float | None
    sd_mean: float | None
    coherence_windows: int
    coherence_median: float | None
    sharpness: float | None
    luma_median: float | None
    luma_mean: float | None
    luma_max: float | None
    share_above_225: float | None


class ObjectMeasures(Struct, omit_defaults=True):
    size: Size
    mask_pixels_at_threshold_0: int
    mask_box: Box | None
    mask: RegionStatistics
    outside: RegionStatistics
    frame: RegionStatistics
    sharpness_ratio: float | None
    luma_median_ratio: float | None
    in_rect: RegionStatistics | None = None
    drawn: dict[str, str] = {}


RATIOS = ("sharpness_ratio", "luma_median_ratio")
MEASURES = (*RegionStatistics.__struct_fields__, *RATIOS)
