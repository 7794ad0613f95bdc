"""What the snapshot holds. The hooks import this only for type checking, as `typing` is slow."""

from typing import TypedDict

from delegation.cache import fingerprint
from delegation.config.settings import Settings
from delegation.system import files


class Rates(TypedDict):
    """The figures that the gate judges: the rates by its metric, the counts in lines."""

    rate: float | None
    delegate_lines: int
    supervisor_lines: int
    previous_rate: float | None
    today_rate: float | None
    today_lines: int


class Route(TypedDict):
    """A way of handing work over."""

    # `command`, `subagent` or `mcp`; or `custom`, for the user's `delegate_command`.
    how: str
    agent: str
    model: str
    tool: str


class Supervisor(TypedDict):
    """The latest session of one supervising agent."""

    agent: str
    model: str
    launch: str
    originator: str
    client_version: str


class RecentRun(TypedDict):
    id: str
    cwd: str
    started: float
    # Empty while it runs.
    ending: str


class Quota(TypedDict):
    """How much of one limit an agent has used. Times are in seconds."""

    agent: str
    # 0 for a refusal that names no limit.
    window_minutes: int
    used_percent: float
    at: float
    resets: float


class Figures(TypedDict):
    overall: Rates
    projects: dict[str, Rates]
    # The project of each working directory and repository root.
    folders: dict[str, str]
    references: dict[str, float | None]
    # In seconds; 0 if no delegate has ever written a line.
    last_delegated: float
    last_delegated_in: dict[str, float]
    # Those that have written lines, and the supervisors, the latest first.
    routes: list[Route]
    supervisors: list[Supervisor]
    # By agent, when a quota that is used up resets.
    spent_until: dict[str, float]
    quotas: list[Quota]
    # Why the gate must only warn, for all sessions.
    obstacle: str


class Snapshot(TypedDict):
    release: list[object]
    fingerprint: fingerprint.Fingerprint
    # When the logs were listed, and the offset of the user's zone from UTC, in seconds.
    taken_at: float
    utc_offset: float
    settings: Settings
    figures: Figures
    jobs: files.Signature
    running_jobs: int
    job_notice: str
    # Those that started a delegate, the latest first.
    runs: list[RecentRun]
    # Which days may be short after damage to the history.
    loss: str
