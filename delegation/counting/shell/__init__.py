"""Find the text that a shell command types into files and interpreters."""

from delegation.counting.shell.prefilter import may_write
from delegation.counting.writes import MAX_COMMAND_CHARACTERS, LimitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from delegation.counting.shell.write_counter import Analysis
    from delegation.counting.writes import Write


def count(command: str, cwd: str = "", dialect: str = "bash") -> list[Write]:
    if dialect == "bash" and len(command) <= MAX_COMMAND_CHARACTERS and not may_write(command):
        return []
    return analyze(command, cwd, dialect).writes


def analyze(command: str, cwd: str = "", dialect: str = "bash") -> Analysis:
    """Parse a command and follow its text. Nothing is run."""
    if len(command) > MAX_COMMAND_CHARACTERS:
        raise LimitError(f"a command of more than {MAX_COMMAND_CHARACTERS:,} characters")
    from delegation.counting.shell.write_counter import Analysis

    return Analysis(command, cwd, dialect)
