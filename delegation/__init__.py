"""Measure how much code a supervising agent hands to a cheaper one."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from delegation.api import count, report, savings

__all__ = ["__version__", "count", "report", "savings"]
__version__ = "0.2.0"


def __getattr__(name: str) -> object:
    # Loaded on demand, since the hook imports this package too.
    if name not in __all__:
        raise AttributeError(f"module 'delegation' has no attribute {name!r}")
    from delegation import api

    return getattr(api, name)
