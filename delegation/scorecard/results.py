"""What measuring gives."""

from msgspec import Struct

from delegation.pictures.records import Pair, Scene

PASS, FAIL, DOCUMENTED, UNMEASURABLE = "pass", "fail", "documented", "unmeasurable"
BETTER, SAME, WORSE = "better", "same", "worse"
# What else a single test can be.
ERROR, SKIPPED = "error", "skipped"


class Plot(Struct):
    """Only a person's page shows it."""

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
    samples: list[float] = []
    details: dict[str, object] = {}
    # The end of what its command printed.
    output: str = ""
    # Its `$SCORE_OUT`, for as long as the scratch folder lasts.
    folder: str = ""
    # What is worth knowing even if it passes.
    remark: str = ""
    pairs: list[Pair] = []
    scene: Scene | None = None
    plot: Plot | None = None

    @property
    def figures(self) -> list[Pair | Scene]:
        """Those of which pictures were drawn."""
        every: list[Pair | Scene | None] = [*self.pairs, self.scene]
        return [figure for figure in every if figure and figure.drawn]

    def failing(self) -> list[str]:
        return [name for name, outcome in self.parts.items() if outcome in (FAIL, ERROR)]


class Judged(Struct):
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
    # Each test that passed, and what it does now.
    broken: dict[str, str] = {}
    # Whether whoever is scored must hear nothing of it.
    is_secret: bool = False

    @property
    def needs_work(self) -> bool:
        return bool(self.regression) or self.now.status in (FAIL, UNMEASURABLE)


class Result(Struct):
    items: list[Judged]
    # What it was compared with, if anything.
    against: str = ""
    protected_changes: list[str] = []

    @property
    def faults(self) -> list[Judged]:
        return [i for i in self.items if (i.regression if self.against else i.needs_work)]

    @property
    def verdict(self) -> str:
        return FAIL if self.faults else PASS


class UnmeasurableError(Exception):
    """What cannot be measured never passes."""
