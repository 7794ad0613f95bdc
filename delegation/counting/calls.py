"""Count one tool call. Every agent's calls are put into these shapes first."""

from delegation.counting import shell
from delegation.counting.paths import resolve
from delegation.counting.text import count_changes, count_lines
from delegation.counting.writes import ShapeError, Write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    Input = Mapping[str, object]

SHELL_TOOLS = {"Bash": "bash", "Monitor": "bash", "PowerShell": "powershell"}


def as_known_tool(tool: str, tool_input: object, cwd: str) -> tuple[str, object, str]:
    """Translate an MCP call to a tool that we count, if it is like one. Others stay as given."""
    if tool.startswith("mcp__"):
        from delegation.counting import mcp

        if shaped := mcp.translate(tool, tool_input):
            folder = shaped[1].get("cwd")
            return *shaped, resolve(folder, cwd) if isinstance(folder, str) else cwd
    return tool, tool_input, cwd


def count_call(tool: str, tool_input: object, cwd: str = "") -> list[Write]:
    """Return what a call typed, before any exclusion. A tool that cannot write gives nothing.

    Raises ShapeError if the input lacks the tool's fields and LimitError past a limit.
    """
    tool, tool_input, cwd = as_known_tool(tool, tool_input, cwd)
    if tool not in WRITING_TOOLS:
        return []
    if not isinstance(tool_input, dict):
        raise ShapeError(f"the input of {tool} is not an object")
    if tool in SHELL_TOOLS:
        return shell.count(_text(tool_input, "command"), cwd, SHELL_TOOLS[tool])
    return [write for write in _FILE_TOOLS[tool](tool_input, cwd) if write.lines]


def _text(fields: object, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    if not isinstance(value, str):
        raise ShapeError(f"no text under {key!r}")
    return value


def _target(fields: Input, cwd: str) -> tuple[str, ...]:
    path = fields.get("file_path") or fields.get("notebook_path")
    return (resolve(path, cwd),) if isinstance(path, str) else ()


def _whole_text(fields: Input, cwd: str, key: str = "content") -> list[Write]:
    lines = count_lines(_text(fields, key))
    return [Write("write", lines, 0, _target(fields, cwd), origin="whole text")]


def _notebook_cell(fields: Input, cwd: str) -> list[Write]:
    return [] if fields.get("edit_mode") == "delete" else _whole_text(fields, cwd, "new_source")


def _pairs(fields: Input, cwd: str) -> list[Write]:
    pairs = fields.get("edits")
    write = Write("edit", 0, 0, _target(fields, cwd), origin="old/new pair")
    for pair in pairs if isinstance(pairs, list) else [fields]:
        added, removed = count_changes(_text(pair, "old_string"), _text(pair, "new_string"))
        write.added += added
        write.removed += removed
    return [write]


def _envelope(fields: Input, cwd: str) -> list[Write]:
    from delegation.counting.patches import count_apply_patch

    return count_apply_patch(_text(fields, "input"), cwd)


def _diff(fields: Input, cwd: str) -> list[Write]:
    from delegation.counting.patches import count_unified_diff

    return count_unified_diff(_text(fields, "input"), cwd)


def _file_change(fields: Input, cwd: str) -> list[Write]:
    from delegation.counting.patches import count_patch_lines

    changes = fields.get("changes")
    if not isinstance(changes, dict):
        raise ShapeError("no files under 'changes'")
    writes = []
    for path, change in changes.items():
        if isinstance(change, dict) and change.keys() & {"add", "update", "delete"}:
            kind, change = next(iter(change.items()))
        else:
            kind = _text(change, "type")
        if kind == "add":
            added, removed = count_lines(_text(change, "content")), 0
        elif kind == "delete":
            continue
        else:
            added, removed = count_patch_lines(_text(change, "unified_diff"))
            path = _text(change, "move_path") if change.get("move_path") else path
        writes.append(Write("patch", added, removed, (resolve(path, cwd),), origin="patch event"))
    return writes


EDIT_TOOLS: dict[str, Callable[[Input, str], list[Write]]] = {
    "Write": _whole_text,
    "Edit": _pairs,
    "MultiEdit": _pairs,
    "NotebookEdit": _notebook_cell,
}
_FILE_TOOLS = {**EDIT_TOOLS, "apply_patch": _envelope, "Diff": _diff, "FileChange": _file_change}
WRITING_TOOLS = frozenset((*_FILE_TOOLS, *SHELL_TOOLS))
