"""The flags of `delegation run`, for the command itself and for reading it in a log."""

TAKE_A_VALUE = ("--timeout", "--idle", "--stdin", "--check", "--goal", "--rounds", "--allow")
# Any of these has the work judged.
VERIFYING = ("--verify", "--check", "--goal", "--rounds")
# Any of these gives the delegate a tree of its own.
ISOLATING = ("--worktree", *VERIFYING)
