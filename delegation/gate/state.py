"""Whether the gate is armed or paused, and under which definition it was armed."""

import time

from delegation.config import paths
from delegation.counting import COUNTING_VERSION
from delegation.errors import DelegationError
from delegation.system import files
from delegation.system.lock import Lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypedDict

    from delegation.config.settings import Settings

    class GateState(TypedDict):
        armed: bool
        # Kept after disarming, so that disarming is no way around the wait after a change.
        definition: dict[str, object]
        # The latest rate under that definition.
        rate: float | None
        changed: list[str]
        changed_at: float
        # When each pause ends, by repository root, or under "" for all.
        pauses: dict[str, float]
        armed_at: float
        # Where each agent's program was then, so that its removal shows.
        programs: dict[str, str]


def state_file() -> str:
    return paths.data("gate.json")


def initial() -> GateState:
    return {
        "armed": False,
        "definition": {},
        "rate": None,
        "changed": [],
        "changed_at": 0.0,
        "pauses": {},
        "armed_at": 0.0,
        "programs": {},
    }


def load(parse: Callable[[bytes], object] = files.parse_json) -> GateState:
    """Read the gate's state with `parse`, so that the hook can bring a quicker parser."""
    content, state = files.read(state_file()), initial()
    try:
        stored: Any = parse(content) if content else {**state}
        # Release 0.1.0 wrote neither.
        stored = {"armed_at": 0.0, "programs": {}, **stored}
        expected = {key: type(value) for key, value in state.items() if key != "rate"}
        if all(type(stored[key]) is kind for key, kind in expected.items()):
            state.update(stored)
            return state
    except ValueError, KeyError, TypeError:
        pass
    raise DelegationError(f"{state_file()} is damaged; `delegation gate disarm` resets it")


class StateEditor:
    """Change the state under its lock: `with Editing() as state`."""

    def __init__(self, reset_if_damaged: bool = False) -> None:
        self._lock = Lock(paths.data("gate.lock"), timeout=5)
        self._reset_if_damaged = reset_if_damaged

    def __enter__(self) -> GateState:
        self._lock.__enter__()
        try:
            self._state = load()
        except DelegationError:
            if not self._reset_if_damaged:
                self._lock.release()
                raise
            self._state = initial()
        return self._state

    def __exit__(self, kind: object, *_: object) -> None:
        import json

        try:
            content = json.dumps(self._state).encode()
            if kind is None and content != files.read(state_file()):
                files.replace(state_file(), content)
        finally:
            self._lock.release()


def rate_definition(settings: Settings) -> dict[str, object]:
    """Return all that decides what the number means, as opposed to how it is judged."""
    return {
        "counting version": COUNTING_VERSION,
        "metric": settings["gate"]["metric"],
        "roles": settings["roles"],
        "exclusions": sorted(set(settings["count"]["exclude"])),
    }


def definition_changes(state: GateState, settings: Settings) -> list[str]:
    """List the parts of the definition that have changed since the gate was armed."""
    armed_with, in_force = state["definition"], rate_definition(settings)
    now = [part for part in armed_with if armed_with[part] != in_force.get(part)]
    return now or state["changed"]


def note_definition_change(settings: Settings, rate: float | None) -> None:
    """Keep the rate under the armed definition, or else the time when that changed."""
    if not files.signature(state_file()):
        return
    with StateEditor() as state:
        if changed := definition_changes(state, settings):
            if changed != state["changed"]:
                state["changed"], state["changed_at"] = changed, time.time()
        elif state["definition"]:
            state["rate"] = rate


def pause_left(state: GateState, root: str) -> float:
    ends = max(state["pauses"].get("", 0.0), state["pauses"].get(root, 0.0))
    return max(0.0, ends - time.time())


def pause(seconds: float, root: str = "") -> None:
    with StateEditor() as state:
        running = {place: end for place, end in state["pauses"].items() if end > time.time()}
        state["pauses"] = {**running, root: time.time() + seconds}


def resume() -> None:
    with StateEditor() as state:
        state["pauses"] = {}


def drop_pauses(is_unwanted: Callable[[str], bool]) -> None:
    """Remove the pauses of the projects that are unwanted."""
    if files.signature(state_file()):
        with StateEditor(reset_if_damaged=True) as state:
            pauses = state["pauses"].items()
            state["pauses"] = {
                root: end for root, end in pauses if not root or not is_unwanted(root)
            }


def arm(settings: Settings, rate: float | None, programs: dict[str, str]) -> None:
    with StateEditor() as state:
        state.update(initial())
        state["armed_at"], state["programs"] = time.time(), programs
        state["armed"], state["definition"], state["rate"] = True, rate_definition(settings), rate


def disarm() -> None:
    if files.signature(state_file()):
        with StateEditor(reset_if_damaged=True) as state:
            state["armed"] = False
