"""Put another agent's tool call into one of the counter's shapes."""

from collections.abc import Mapping

from delegation.agents import lenient_json
from delegation.agents.collector import PATCH_SUCCESS, Collector
from delegation.agents.rows import PATCHED, REFUSED, SUCCEEDED
from delegation.counting import mcp
from delegation.counting.paths import is_windows, resolve

_FIELDS = {
    "filePath": "file_path",
    "path": "file_path",
    "file_text": "content",
    "oldString": "old_string",
    "old_str": "old_string",
    "newString": "new_string",
    "new_str": "new_string",
    "patchText": "input",
    "patch": "input",
    "workdir": "cwd",
    "dir_path": "cwd",
}


def parse_arguments(value: object) -> dict[str, object]:
    """Read a call's arguments, which come as an object, as JSON in a string, or as a patch."""
    if isinstance(value, str):
        value = lenient_json.loads(value) if value.lstrip().startswith("{") else {"input": value}
    if not isinstance(value, dict):
        return {}
    fields = {_FIELDS.get(key, str(key)): item for key, item in value.items()}
    if isinstance(fields.get("edits"), list):
        fields["edits"] = list(map(parse_arguments, fields["edits"]))
    return fields


def record_call(
    found: Collector,
    where: tuple[int, str, object],
    name: str,
    fields: dict[str, object],
    cwd: str,
    tools: Mapping[str, str],
) -> int:
    """Count the call at `where` (context, id and time), and return what `Collector.call` does.

    `tools` gives the counter's name for each tool, or nothing for one that is known not to count.
    """
    found.active(where[0], found.time(where[2]))
    tool = tools.get(name)
    if tool is None:
        # Each client has its own way to join a server's name to its tool's.
        if mcp.translate(name, fields):
            return found.call(*where, mcp.PREFIX + name, fields, cwd)
        return found.other_call(*where, name, fields)
    if tool == "Bash" and name != "bash" and is_windows(cwd):
        tool = "PowerShell"
    if tool == "Edit":
        # Leaving the new text out deletes the old.
        fields = {"new_string": "", **fields}
    if isinstance(folder := fields.get("cwd"), str):
        cwd = resolve(folder, cwd)
    return found.call(*where, tool, fields, cwd) if tool else 0


def outcome_level(succeeded: bool, output: object) -> int:
    if not succeeded:
        return REFUSED
    return PATCHED if PATCH_SUCCESS in str(output) else SUCCEEDED
