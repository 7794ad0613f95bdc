"""Put an MCP tool's call into one of the counter's shapes. Servers are many, so go by its form."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    Input = Mapping[str, object]

PREFIX = "mcp__"

_WRITES = ("write", "create", "edit", "replace", "insert", "append", "patch", "update", "save")
_RUNS = ("shell", "terminal", "bash", "command", "process", "cmd")
_PATHS = (
    "path",
    "file_path",
    "relative_path",
    "path_in_project",
    "target_file",
    "file",
    "filename",
)
_TEXTS = ("content", "contents", "text", "body", "file_text", "code_edit", "new_content", "code")
_PAIRS = (
    ("old_string", "new_string"),
    ("old_text", "new_text"),
    ("old_str", "new_str"),
    ("needle", "repl"),
    ("search", "replace"),
    ("find", "replace"),
)
# With any of these, the path is not on this machine.
_REMOTE = ("repo", "repository", "bucket", "url")
# Some servers report a failure in the text of a success.
_FAILURES = (
    "Error",
    "Search content not found",
    "Exact match not found",
    "Empty search strings",
    "Expected ",
)
_MANY_LINES = 10


def _plain(fields: Input) -> Input:
    """Return the fields under keys that are the same for `filePath` and `file_path`."""
    return {str(key).replace("_", "").lower(): value for key, value in fields.items()}


def _first_text(fields: Input, keys: Sequence[str]) -> str | None:
    values = (fields.get(key.replace("_", "")) for key in keys)
    return next((value for value in values if isinstance(value, str)), None)


def _pair(fields: object) -> Input | None:
    plain = _plain(fields) if isinstance(fields, dict) else {}
    for keys in _PAIRS:
        old, new = (_first_text(plain, [key]) for key in keys)
        if old is not None and new is not None:
            return {"old_string": old, "new_string": new}
    return None


def translate(tool: str, given: object) -> tuple[str, Input] | None:
    """Return the tool and input to count, or None if it neither writes nor runs a command."""
    if not isinstance(given, dict):
        return None
    name, fields = tool.rpartition("__")[2].lower(), _plain(given)
    command = _first_text(fields, ("command", "cmd"))
    if command is not None and (name in ("exec", "run") or any(word in name for word in _RUNS)):
        shell = f"{name} {fields.get('shell')}".lower()
        dialect = "PowerShell" if "powershell" in shell or "pwsh" in shell else "Bash"
        return dialect, {"command": command, "cwd": _first_text(fields, ("cwd", "workdir"))}
    if not any(word in name for word in _WRITES) or any(key in fields for key in _REMOTE):
        return None
    if fields.get("dryrun") is True:
        return "Write", {"content": ""}
    return _file_tool(name, fields)


def _file_tool(name: str, fields: Input) -> tuple[str, Input] | None:
    path = _first_text(fields, _PATHS)
    target = {"file_path": path or None, "cwd": _first_text(fields, ("project_path",))}
    patch = _first_text(fields, ("patch", "diff", "input")) if "patch" in name else None
    if patch is not None:
        return "apply_patch" if "*** Begin Patch" in patch else "Diff", {**target, "input": patch}
    if path is None and "file" not in name:
        return None
    edits = fields.get("edits")
    pairs = list(map(_pair, edits if isinstance(edits, list) else [fields]))
    if pairs and all(pairs):
        return "MultiEdit", {**target, "edits": pairs}
    text = _first_text(fields, _TEXTS)
    return None if text is None or not path else ("Write", {**target, "content": text})


def may_write_unseen(given: object) -> bool:
    """Say whether a tool that is not counted was given a path and many lines."""
    fields = _plain(given) if isinstance(given, dict) else {}
    has_path = any("path" in key or key in ("file", "filename") for key in fields)
    return has_path and str(given).count("\\n") >= _MANY_LINES


def reports_failure(result: str) -> bool:
    applied, _, rest = result.partition(" out of ")
    return result.startswith(_FAILURES) or (applied.isdigit() and rest.partition(" ")[0] != applied)
