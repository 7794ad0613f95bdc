"""The `estimate` item. An answer is data, which is checked against the card and never run."""

import json
import math
import os

from delegation.config import paths
from delegation.errors import UsageError
from delegation.phrases import listing, plural
from delegation.scorecard import fitting, held_out_answers, tables
from delegation.scorecard.card import PredictionItem
from delegation.scorecard.fitting import Errors, Exponents
from delegation.scorecard.results import FAIL, PASS, Measurement, Plot, UnmeasurableError
from delegation.scorecard.tables import Table
from delegation.scorecard.workspace import Workspace
from delegation.system import files

# What a fifth more of one input does is easier to judge than an exponent.
_STEP = 1.2


class _BadAnswerError(Exception):
    pass


def measure(item: PredictionItem, workspace: Workspace, frozen: str) -> Measurement:
    """Score an estimate against held-out answers. `frozen` is the lock's digest of those."""
    if held_out_answers.is_asked_by_a_delegate():
        raise UnmeasurableError("an estimate is scored once, when the run has ended")
    try:
        points = held_out_answers.table(item.held_out)
        if frozen not in ("", held_out_answers.digest(item.held_out)):
            raise UsageError(f"the answers held as {item.held_out!r} are not the frozen ones")
        workspace.prepare(item.run, item.seconds)
        content = _read(workspace.path(item.answer))
        return (_by_exponents if item.reference else _by_predictions)(item, points, content)
    except UsageError as error:
        raise UnmeasurableError(str(error)) from None
    except _BadAnswerError as error:
        return Measurement(FAIL, reason=f"{item.answer}: {error}")
    except OverflowError:
        return Measurement(FAIL, reason=f"{item.answer}: its estimates are not finite")


def _read(path: str) -> bytes:
    if not os.path.lexists(path):
        raise UnmeasurableError(f"there is no {os.path.basename(path)}")
    # A link could lead to the answers themselves.
    is_held = os.path.dirname(os.path.realpath(path)) == os.path.realpath(paths.held_out())
    if is_held or os.path.islink(path) or not os.path.isfile(path):
        raise _BadAnswerError("it is not a plain file")
    if os.path.getsize(path) > tables.MAX_BYTES:
        raise _BadAnswerError(f"it is over the limit of {tables.MAX_BYTES >> 20} MiB")
    return files.read(path)


def _check(item: PredictionItem, name: str, number: object) -> float:
    if not isinstance(number, float) or not math.isfinite(number):
        raise _BadAnswerError(f"{name} is not a finite number")
    if item.bounds and not item.bounds[0] <= number <= item.bounds[1]:
        raise _BadAnswerError(
            "{} is out of bounds, which are {:g} to {:g}".format(name, *item.bounds)
        )
    return number


def _exponents(item: PredictionItem, content: bytes) -> Exponents:
    try:
        # As pairs, so that a key which is given twice shows.
        pairs = json.loads(content, parse_int=float, object_pairs_hook=tuple)
    except ValueError, RecursionError:
        raise _BadAnswerError("it is not plain JSON") from None
    given = [pair for pair in pairs if pair[0] != "rationale"] if type(pairs) is tuple else []
    if sorted(name for name, _ in given) != sorted(item.inputs):
        raise _BadAnswerError(f"it must have just {listing(item.inputs)}, and may have a rationale")
    if not isinstance(dict(pairs).get("rationale", ""), str):
        raise _BadAnswerError("its rationale is not text")
    return {name: _check(item, name, dict(given)[name]) for name in item.inputs}


def _by_exponents(item: PredictionItem, points: Table, content: bytes) -> Measurement:
    exponents, value, answers = (
        _exponents(item, content),
        item.reference["value"],
        points.numbers("value"),
    )
    ratios = {
        name: [x / item.reference[name] for x in points.numbers(name)] for name in item.inputs
    }
    if unfit := [name for name in ratios if min(ratios[name]) <= 0]:
        raise UsageError(f"{points.name}: {unfit[0]} must have the reference's sign, and not be 0")
    rivals = {name: fitting.power_law(value, ratios, of) for name, of in item.baselines.items()}
    found = _scored(
        item, Plot(answers, fitting.power_law(value, ratios, exponents), rivals, item.worst)
    )
    fit = fitting.fit(value, ratios, answers)
    opposite = [name for name, best in (fit or {}).items() if best * exponents[name] < -1e-9]
    effects = {
        source: {name: _STEP**power for name, power in powers.items()}
        for source, powers in (("answer", exponents), ("fit", fit or {}))
    }
    found.details |= {"fit": fit, "opposite_sign": opposite, "one_input_times_1_2": effects}
    found.remark = "; ".join(
        f"{name} has the wrong sign: with 20% more of it, the answer gives "
        f"{effects['answer'][name]:.2f} times the value, and the points {effects['fit'][name]:.2f}"
        for name in opposite
    )
    return found


def _by_predictions(item: PredictionItem, points: Table, content: bytes) -> Measurement:
    answers = points.by_id()
    try:
        given = tables.parse_csv("as CSV", content).by_id()
    except UsageError as error:
        raise _BadAnswerError(error) from None
    if missing := answers.keys() - given.keys():
        raise _BadAnswerError(f"it has no value for {plural(len(missing), 'held-out id')}")
    estimates = [_check(item, "a value", given[name]) for name in answers]
    found = _scored(item, Plot(list(answers.values()), estimates, {}, item.worst))
    found.details |= {"fit": None, "opposite_sign": []}
    return found


def _faults(item: PredictionItem, errors: Errors) -> list[str]:
    median, worst, spearman = (round(value or 0, 12) for value in errors)
    faults = {
        f"its median error is {median:.3g} (at most {item.median:g})": median > item.median,
        f"its worst error is {worst:.3g} (at most {item.worst:g})": worst > item.worst,
        f"its Spearman is {spearman:.3g} (at least {item.spearman:g})": errors.spearman is not None
        and spearman < item.spearman,
        "it ranks no point above another": errors.spearman is None,
    }
    return [fault for fault, is_so in faults.items() if is_so]


def _scored(item: PredictionItem, plot: Plot) -> Measurement:
    errors = fitting.errors(plot.estimates, plot.answers)
    if not math.isfinite(errors.worst):
        raise OverflowError
    rivals = {name: fitting.errors(of, plot.answers) for name, of in plot.baselines.items()}
    details = {
        **errors._asdict(),
        "estimates": plot.estimates,
        "baselines": {
            name: {**of._asdict(), "passed": not _faults(item, of)} for name, of in rivals.items()
        },
        "attempt": held_out_answers.record_attempt(item.held_out, plot.estimates),
    }
    reason = "; ".join(_faults(item, errors))
    return Measurement(FAIL if reason else PASS, errors.median, reason, details=details, plot=plot)
