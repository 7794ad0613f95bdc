"""The daemon that keeps the history and the snapshot current."""
