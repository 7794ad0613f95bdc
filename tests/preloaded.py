"""What the process in `forked` imports once. Nothing here may start a thread."""

import pkgutil
from importlib import import_module

import duckdb  # noqa: F401
from genai_prices.data_snapshot import get_snapshot

import delegation
from delegation.history import engine

# NumPy and OpenCV start threads.
_LEFT_OUT = ("__main__", ".pictures.", ".guard.", ".scripts.")

for module in pkgutil.walk_packages(delegation.__path__, "delegation."):
    if not any(part in module.name for part in _LEFT_OUT):
        import_module(module.name)
get_snapshot()
engine.connect(low_memory=True).close()
