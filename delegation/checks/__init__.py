"""Checks that users run on their own logs: `doctor` and `check`."""
