"""Files, locks, detached processes and Git."""
