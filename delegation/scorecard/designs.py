"""The `design` item, and making its shots the reference."""

import hashlib
import os
import shutil

from msgspec import structs, to_builtins

from delegation import pictures
from delegation.phrases import listing, plural
from delegation.pictures import PictureError, pairing
from delegation.pictures.records import Difference, Limits, Pair
from delegation.scorecard.card import DesignItem
from delegation.scorecard.results import FAIL, PASS, SKIPPED, UNMEASURABLE, Measurement
from delegation.scorecard.workspace import Workspace
from delegation.system import files

# Hidden, so that pairing passes it over.
KEPT_DESIGNS = ".designs"

_LOOSE = Limits(0.15, 0.70)


def _digest(path: str) -> str:
    return hashlib.sha256(files.read(path)).hexdigest()


def measure(item: DesignItem, workspace: Workspace, approved: dict[str, str]) -> Measurement:
    pictures.require_extra("pictures")
    from delegation.pictures.design import DesignCheck

    code = workspace.run(item.run, item.seconds).code if item.run else 0
    failed = f"its command failed (exit {code})" if code else ""
    designs = pairing.pictures_in(workspace.path(item.reference))
    if swapped := [n for n in approved if n not in designs or _digest(designs[n]) != approved[n]]:
        raise PictureError(f"the reference is not what was approved: {listing(swapped)}")
    if failed and not pairing.pictures_in(workspace.path(item.candidate)):
        raise PictureError(failed)
    pairs = pairing.pair_up(workspace.path(item.reference), workspace.path(item.candidate))
    for pair in pairs:
        pair.is_strict = pair.name in approved
    limits = Limits(item.max_changed, item.min_ssim, item.max_stray)
    DesignCheck(limits, workspace.evidence()).judge(pairs)
    for pair in pairs:
        if pair.is_strict and pair.status == SKIPPED:
            pair.status = FAIL
    found = of_pairs(pairs)
    if failed and found.status == PASS:
        raise PictureError(failed)
    return found


def of_pairs(pairs: list[Pair]) -> Measurement:
    """Sum up pairs as one measurement: the share of pixels that changed, in the worst pair."""
    measured = [pair for pair in pairs if pair.status in (PASS, FAIL, "ambiguous")]
    failed = [pair for pair in pairs if pair.has_failed]
    found = Measurement(PASS, pairs=pairs, details={"pairs": list(map(document, pairs))})
    found.parts = {pair.name: FAIL if pair.has_failed else pair.status for pair in pairs}
    found.messages = {pair.name: _advice(pair) for pair in failed}
    if skipped := [pair.name for pair in pairs if pair.status == SKIPPED]:
        found.remark = f"skipped, for want of a shot: {listing(skipped)}"
    if measured:
        found.value = max(
            pair.difference.changed_ratio if pair.difference else 1 for pair in measured
        )
    if failed:
        is_measured = any(pair.status != UNMEASURABLE for pair in failed)
        more = f"; and {plural(len(failed) - 1, 'more pair')}" if failed[1:] else ""
        found.status = FAIL if is_measured else UNMEASURABLE
        found.reason = f"{failed[0].name}: {failed[0].reason}{more}"
    elif not measured:
        found.status = UNMEASURABLE
        found.reason = (
            "no shot is named like a design" if pairs else "the reference has no pictures"
        )
    return found


def _advice(pair: Pair) -> str:
    lines = [pair.reason]
    if shift := pair.likely_shift:
        lines.append(
            "Likely shift: dx={:+g} dy={:+g} px (right and down, from the design)".format(*shift)
        )
    for patch in pair.patches:
        box = "x={} y={} width={} height={}".format(*patch.box)
        colours = f"mostly {patch.candidate_colour}, where the design has {patch.reference_colour}"
        how = "moved by dx={:+} dy={:+}".format(*patch.shift) if patch.shift else colours
        lines.append(f"Changed: {box}, {plural(patch.pixels, 'pixel')}, {how}")
    return "\n".join(lines)


def document(pair: Pair) -> dict[str, object]:
    found = pair.difference
    return {
        "name": pair.name,
        "status": pair.status,
        "reason": pair.reason or None,
        "strict": pair.is_strict,
        "reference_size": pair.reference_size,
        "candidate_size": pair.candidate_size,
        "same_size": pair.candidate_size and pair.reference_size == pair.candidate_size,
        **(structs.asdict(found) if found else dict.fromkeys(Difference.__struct_fields__)),
        "passes_design_gate": bool(found and found.is_within(Limits())),
        "passes_loose_gate": bool(found and found.is_within(_LOOSE)),
        "changed_boxes": to_builtins(pair.patches),
        "likely_shift": pair.likely_shift,
        "informative": {"orb": to_builtins(pair.orb), "butteraugli": pair.butteraugli},
    }


def approve(item: DesignItem, workspace: Workspace, approved: dict[str, str]) -> dict[str, str]:
    """Put the present shots in the place of the designs, which are kept. Returns the new record."""
    pictures.require_extra("pictures")
    from delegation.pictures.loading import size_of

    workspace.prepare(item.run, item.seconds)
    reference = workspace.path(item.reference)
    moves = _moves(reference, workspace.path(item.candidate))
    for _, shot, _ in moves:
        size_of(shot)
    for name, shot, design in moves:
        if os.path.exists(design) and _digest(design) not in (approved.get(name), _digest(shot)):
            kept = os.path.join(os.path.dirname(design), KEPT_DESIGNS, _digest(design)[:8])
            os.makedirs(os.path.dirname(kept), exist_ok=True)
            shutil.copy2(design, f"{kept}-{os.path.basename(design)}")
        os.makedirs(os.path.dirname(design), exist_ok=True)
        shutil.copyfile(shot, design)
    there = pairing.pictures_in(reference)
    earlier = {name: digest for name, digest in approved.items() if name in there}
    return earlier | {name: _digest(design) for name, _, design in moves}


def _moves(reference: str, candidate: str) -> list[tuple[str, str, str]]:
    """List each name with its shot and its place. With no design yet, every shot gets one."""
    shots = pairing.pictures_in(candidate)
    if not pairing.pictures_in(reference) and shots:
        if not os.path.isdir(candidate) and reference.lower().endswith(pairing.SUFFIXES):
            return [(os.path.basename(reference), candidate, reference)]
        return [(name, shot, os.path.join(reference, name)) for name, shot in shots.items()]
    pairs = [pair for pair in pairing.pair_up(reference, candidate) if pair.candidates]
    if several := [pair.name for pair in pairs if pair.candidates[1:]]:
        raise PictureError(f"several shots are named like {listing(several)}")
    if not pairs:
        raise PictureError("no shot is named like a design")
    return [(pair.name, pair.candidates[0], pair.reference) for pair in pairs]
