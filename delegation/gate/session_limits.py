"""How often one session may be warned and denied."""

WARNING_INTERVAL = 300
CAP_SECONDS = 3600


def is_capped(denials: list[float], max_denials: int, now: float) -> bool:
    """Say whether a session is spared denials, as it is for an hour after every `max_denials`."""
    if not max_denials or not denials or len(denials) % max_denials:
        return False
    return now - denials[-1] < CAP_SECONDS


def may_warn(warnings: list[float], now: float) -> bool:
    return not warnings or abs(now - warnings[-1]) >= WARNING_INTERVAL
