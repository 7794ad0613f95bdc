"""Errors whose message is written for the user. Any other exception is a bug of ours."""


class DelegationError(Exception):
    exit_code = 1


class UsageError(DelegationError):
    """An argument or a setting is wrong."""

    exit_code = 2
