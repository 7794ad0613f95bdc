"""An attempt to delegate that leads nowhere lifts the block in that project, whatever the cause."""

import time

from delegation.cache import snapshot
from delegation.cache.snapshot import Snapshot
from delegation.gate import log as gate_log
from delegation.gate.place import Place
from delegation.phrases import duration
from delegation.system.repository import root_of

# After this, one denial finds out whether the route has been mended.
_LIFT_SECONDS = 86400


def why_attempt_failed(latest: Snapshot, place: Place, armed_at: float) -> str:
    """Say why the latest attempt here came to nothing, if it did."""
    project = snapshot.project_of(latest, place.cwd, place.root)
    wrote_at, now = latest["figures"]["last_delegated_in"].get(project, 0), time.time()
    since = max(wrote_at, armed_at, now - _LIFT_SECONDS)
    runs = [run for run in latest["runs"] if root_of(run["cwd"]) == place.root]
    if not all(run["ending"] for run in runs):
        return ""
    attempts = gate_log.events(action=gate_log.ATTEMPT)
    tried_at = max((e["at"] for e in attempts if root_of(e["cwd"]) == place.root), default=0)
    if runs and runs[0]["started"] > max(since, tried_at):
        return f"the last run here ({runs[0]['id']}) {runs[0]['ending']}, and wrote nothing"
    if since < tried_at <= now:
        return f"no delegate has written here since an attempt {duration(now - tried_at)} ago"
    return ""
