"""Checks that users run on their own logs and set-up."""
