"""The `object` item: one measure of what a rendered scene loses when the object is hidden."""

import os

from msgspec import to_builtins

from delegation import pictures
from delegation.pictures.records import RATIOS, ObjectMeasures
from delegation.scorecard.card import VisualObjectItem
from delegation.scorecard.results import PASS, UNMEASURABLE, Measurement, UnmeasurableError
from delegation.scorecard.workspace import EVIDENCE, Workspace

EMPTY_MASK = "the mask is empty: hiding the object changed nothing"


def document(scene: ObjectMeasures) -> dict[str, object]:
    fields: dict[str, object] = to_builtins(scene)
    return {name: value for name, value in fields.items() if name != "drawn"}


def measure(item: VisualObjectItem, workspace: Workspace) -> Measurement:
    pictures.require_extra("pictures")
    from delegation.pictures import objects

    workspace.prepare(item.run, item.seconds)
    on, off = workspace.path(item.on), workspace.path(item.off)
    scene = objects.measure(on, off, folder=workspace.evidence())
    value = getattr(scene if item.measure in RATIOS else scene.mask, item.measure)
    found = Measurement(PASS, value, details=document(scene), scene=scene)
    if not scene.mask.pixels or value is None:
        cause = (
            f"{item.measure} cannot be taken: the mask is too thin, or a region is flat or empty"
        )
        found.status, found.value = UNMEASURABLE, None
        found.reason = cause if scene.mask.pixels else EMPTY_MASK
    return found


def check_repeatable(samples: list[Measurement]) -> None:
    from delegation.pictures.objects import REPEATABLE, mean_difference

    first, *others = (
        os.path.join(s.folder, EVIDENCE, s.scene.drawn["on"]) for s in samples if s.scene
    )
    apart = max((mean_difference(first, other) for other in others), default=0)
    if apart > REPEATABLE:
        cause = f"they differ by {apart:.2f} in mean luma (at most {REPEATABLE})"
        raise UnmeasurableError(f"its shots are not repeatable: {cause}")
