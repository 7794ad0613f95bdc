"""The largest hand-typed writes, on a terminal."""

from delegation.phrases import plural
from delegation.queries.rate import Selection
from delegation.queries.top import LargeWrite, TypedFile
from delegation.views import wording
from delegation.views.terminal import Terminal


def render(selection: Selection, writes: list[LargeWrite], files: list[TypedFile]) -> str:
    terminal = Terminal()
    terminal.line(("Largest hand-typed writes", "bold"), "  ", (wording.window(selection), "dim"))
    if not writes:
        terminal.line("The supervisor typed nothing in this window.")
        return terminal.text()
    width = len(plural(writes[0].lines, "line"))
    for write in writes:
        terminal.line()
        size = plural(write.lines, "line").rjust(width)
        terminal.line((size, "bold"), "  ", write.file or "(an inline program)")
        when = write.time[:16].replace("T", " ")
        details = f"{when}  {write.project}  {write.channel}  session {write.session[:8]}"
        terminal.line(" " * (width + 2), (details, "dim"))
        terminal.line(" " * (width + 2), (f"call {write.call}", "dim"))
    if files:
        terminal.heading("Files typed most")
        rows = [[f"{file.lines:,}", f"{file.calls:,}", file.file] for file in files]
        terminal.table([">Lines", ">Writes", "File"], rows, shrink=[2])
    terminal.line()
    terminal.line("`delegation explain --call ID` shows how one was counted.")
    return terminal.text()
