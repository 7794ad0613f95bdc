"""What reading logs yields: rows for the history. They hold counts and names, never text.

Times are milliseconds since 1970.
"""

from typing import NamedTuple

from msgspec import Struct

# How far a call got. A write counts once any copy of its call got as far as it needs.
REFUSED, RAN, SUCCEEDED, PATCHED = range(4)

# Some providers number their calls from zero in every session or reply: `Write:0`, `call_12`.
NUMBERED_ID = r"(^|[:_-])\d{1,4}$"

# Signs that a client writes in a way that we cannot count.
UNKNOWN_TOOL = "unknown tool"
UNREADABLE_CALL = "unreadable call"
UNEXPLAINED_WRITE = "unexplained write"
# This one is a sign only in a session that has no events for its patches.
PATCH_IN_CODE = "patch in code mode"
# And signs of other things.
OUR_FAULT = "our fault"
OUR_DENIAL = "our denial"
# Among a reply's calls, for any that starts a subagent.
SUBAGENT_CALL = "subagent"


class Row(Struct, gc=False):
    """A row of the history. It is a struct, which is made far sooner than a named tuple."""


class SessionContext(NamedTuple):
    """Who made a call, and where."""

    session: str
    cwd: str
    model: str = ""
    subagent: bool = False
    launch: str = ""
    client_version: str = ""
    originator: str = ""
    parent: str = ""
    forked_from: str = ""
    # The collector fills these in. Other rows name a context by its number.
    context: int = 0
    agent: str = ""
    log: str = ""
    log_started: int = 0


class WriteRow(Row):
    """One write of a call, whether or not it took effect."""

    context: int
    call_id: str
    # Of its input, to tell it from other calls with its id. 0 if that is unknown.
    digest: int
    ts: int
    from_event: bool
    part: int
    channel: str
    # One on each line.
    paths: str
    added: int
    removed: int
    visible: bool
    needs: int
    counting_version: int


class CallOutcome(Row):
    agent: str
    call_id: str
    digest: int
    level: int
    counting_version: int


class ReplyUsage(Row):
    """A reply's usage. A later row may repeat it with larger counts."""

    context: int
    reply_id: str
    ts: int
    # Without the tokens that were read from the cache or written to it.
    input: int
    cache_read: int
    cache_write: int
    # The part of `cache_write` that is kept for an hour.
    long_cache_write: int
    # With reasoning.
    output: int
    searches: int = 0
    # Empty at the usual price.
    speed: str = ""
    # The ids of its calls that write or may hand work over, with a space between them.
    calls: str = ""


class CallTime(Row):
    """A tool call of any kind. Only the first and the last in each hour are kept."""

    context: int
    ts: int


class QuotaRow(Row):
    """How much of one limit was used, whenever that changed."""

    context: int
    ts: int
    # 0 for a refusal that names no limit.
    window_minutes: int
    used_percent: float
    resets: int


class MainModel(Row):
    """From this time on, the session's main thread ran on this model."""

    session: str
    ts: int
    model: str


class UncountedEvent(Row):
    context: int
    call_id: str
    ts: int
    kind: str
    # For a fault of ours, its type and place.
    tool: str
    needs: int


class RereadCall(Row):
    """A call that was read again, whose earlier rows from that log must go."""

    log: str
    call_id: str


class WorkingFolder(Struct, frozen=True):
    cwd: str
    # Where the session began.
    launch_cwd: str
    # None unless the log saw a repository.
    remote: str | None


class AgentLaunch(Row):
    context: int
    call_id: str
    digest: int
    ts: int
    # For an MCP call, when its result came.
    ended: int
    how: str
    # The agent's name, or the program's if we cannot read it. For an MCP call, the tool's.
    program: str
    # For an MCP call, the MD5 digest of an id in its result.
    named: str = ""
