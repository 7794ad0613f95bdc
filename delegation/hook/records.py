"""What passes between a client's dialect and the rest of the hook. Imported only for its types."""

from typing import TypedDict


class ToolCall(TypedDict):
    # In one of the counter's shapes.
    tool: str
    fields: object
    cwd: str
    id: str
    session: str
    in_background: bool


class HookReply(TypedDict, total=False):
    # `deny` or `ask`. Never `allow`, which would skip the user's own prompt.
    decision: str
    reason: str
    for_model: str
    for_user: str
