"""What a verified run adds to the delegate's brief."""

from collections.abc import Iterable

from delegation import runners
from delegation.jobs.records import TreeRun
from delegation.phrases import code_span, listing, storable
from delegation.scorecard.card import PredictionItem
from delegation.scorecard.locked_card import LockedCard

_RULES = (
    "What passes now must still pass, and every test that you add must pass. You may add tests"
    " freely. Change or remove an existing test only where the task changes what it checks, since"
    " such work waits for a review. Do not skip tests, and do not change the scorecard."
)


def judging_instructions(locked: LockedCard, plan: TreeRun, paths: Iterable[str]) -> str:
    """Tell the delegate how its work will be judged."""
    lines = ["", "", "# How your work will be judged", ""]
    lines += ["These commands will be run at the project's root, on a clean copy of your work."]
    for item in locked.items():
        # An estimate is scored against answers that the delegate must not hear of.
        if item.run and not isinstance(item, PredictionItem):
            goal = ", which must pass, also with the tests as they are now" * (
                item.id in plan.goals
            )
            lines += ["", f"{item.id}{goal}:", "", *_indented(item.run)]
    for check in plan.checks:
        lines += ["", "This must pass:", "", *_indented(check)]
    if "$SCORE_OUT" in "".join(lines):
        lines += ["", "To run them yourself, set SCORE_OUT to an empty temporary folder."]
    protected = [*locked.card.protect, *_outermost(filter(runners.role_of, paths))]
    named = listing(list(map(code_span, dict.fromkeys(protected))), 12)
    lines += ["", _RULES + (f" The protected files are {named}." if named else ""), ""]
    return storable("\n".join(lines))


def _indented(command: str) -> list[str]:
    return [f"    {line}" for line in command.strip().splitlines()]


def _outermost(paths: Iterable[str]) -> Iterable[str]:
    """Name a folder of tests in place of its files."""
    for path in paths:
        folders = (path[: end + 1] for end, character in enumerate(path) if character == "/")
        yield next(filter(runners.is_test_file, folders), path)


def after_rejection(plan: TreeRun, details: str) -> str:
    """Tell the delegate why its last round was not accepted."""
    lines = list(plan.objections)
    if plan.kept:
        fix = "Add an ignored file with `git add --force` if it belongs to the work"
        lines.append(f"These were not measured: {listing(plan.kept)}. {fix}.")
    objections = "".join(f"\n- {line}" for line in lines)
    lead = "Your work so far is in the tree, and was measured. It was not accepted:"
    return storable(f"\n\n# Report\n\n{lead}{objections}\n{details}")
