"""The hooks of `install --score`: send an agent back while its turn has regressed an item."""

import os

from delegation.gate.place import Place
from delegation.hook.dialect import Payload, folder, text_field


def answer(event: str, payload: Payload) -> dict[str, str]:
    place = Place(folder(payload))
    # A run's delegate is judged by the run. A pause for work in the background is no end.
    if not place.has_card or "DELEGATION_JOB" in os.environ or payload.get("background_tasks"):
        return {}
    from delegation.scorecard.turns import Turn

    turn = Turn(place.worktree, text_field(payload, "session_id"))
    if event == "score-mark":
        turn.begin()
        return {}
    said = turn.end()
    if said.for_agent:
        return {"decision": "block", "reason": said.for_agent}
    return {"systemMessage": said.for_user} if said.for_user else {}
