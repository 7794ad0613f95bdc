"""A process, as a file can name it."""

import msgspec


class Process(msgspec.Struct):
    """An id alone could be a stranger's by now."""

    pid: int
    created: float
    name: str = ""
