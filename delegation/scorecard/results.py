"""What measuring gives."""

from msgspec import Struct

from delegation.pictures.records import ObjectMeasures, Pair
from delegation.runners.runner import ERROR as ERROR
from delegation.runners.runner import FAIL as FAIL
from delegation.runners.runner import PASS as PASS
from delegation.runners.runner import SKIPPED as SKIPPED

# An item passes or fails, as a test does, or has one of these.
DOCUMENTED, UNMEASURABLE = "documented", "unmeasurable"
# A result passes or fails too, or needs a review.
REVIEW = "review"
EXIT_CODES = {PASS: 0, FAIL: 1, REVIEW: 3}
BETTER, SAME, WORSE = "better", "same", "worse"


class Plot(Struct):
    """Estimates beside the held-out answers, which only a person's page shows."""

    answers: list[float]
    estimates: list[float]
    baselines: dict[str, list[float]]
    # The largest error that passes.
    worst: float


class Measurement(Struct):
    status: str
    value: float | None = None
    # Why it does not pass, in a few words.
    reason: str = ""
    # The outcome of each test, or of each other part.
    parts: dict[str, str] = {}
    messages: dict[str, str] = {}
    # The tests whose outcome, or whose name, varied between two runs.
    flaky: list[str] = []
    samples: list[float] = []
    details: dict[str, object] = {}
    # The end of what its command printed.
    output: str = ""
    # Its `$SCORE_OUT`, for as long as the scratch folder lasts.
    folder: str = ""
    # What is worth knowing even if it passes.
    remark: str = ""
    pairs: list[Pair] = []
    scene: ObjectMeasures | None = None
    plot: Plot | None = None

    @property
    def figures(self) -> list[Pair | ObjectMeasures]:
        """List the pairs and scenes of which pictures were drawn."""
        every: list[Pair | ObjectMeasures | None] = [*self.pairs, self.scene]
        return [figure for figure in every if figure and figure.drawn]

    def failing(self) -> list[str]:
        return [name for name, outcome in self.parts.items() if outcome in (FAIL, ERROR)]


class JudgedItem(Struct):
    """One item."""

    id: str
    why: str
    run: str
    limit: str
    now: Measurement
    before: Measurement | None = None
    change: str | None = None
    # Why it is a regression, if it is.
    regression: str = ""
    # Each test that is the reason, and what it does now.
    broken: dict[str, str] = {}
    # Whether whoever is scored must hear nothing of it.
    is_secret: bool = False

    @property
    def needs_work(self) -> bool:
        return bool(self.regression) or self.now.status in (FAIL, UNMEASURABLE)


class Result(Struct):
    items: list[JudgedItem]
    # What it was compared with, if anything.
    against: str = ""
    protected_changes: list[str] = []
    # Those of them that are part of the card.
    card_changes: list[str] = []
    # How many tests passed and failed, in words.
    counts: str = ""
    # Why it needs a review if nothing regressed, and the lines to look at.
    to_review: list[str] = []
    changed_lines: str = ""
    # No item passes on either side, even in part.
    shows_nothing: bool = False

    @property
    def faults(self) -> list[JudgedItem]:
        return [i for i in self.items if (i.regression if self.against else i.needs_work)]

    @property
    def verdict(self) -> str:
        if self.faults or self.shows_nothing:
            return FAIL
        return REVIEW if self.to_review else PASS


class UnmeasurableError(Exception):
    """What cannot be measured never passes."""
