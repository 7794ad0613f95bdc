"""Paths as logs spell them. A log may come from any system, so the host's rules do not apply."""

import posixpath

# Stands for the folder of a file that `mktemp` names only when the command runs.
MKTEMP = "$(mktemp)"


def _has_drive(path: str) -> bool:
    return path[1:2] == ":" and path[0].isalpha() and path[2:3] in ("", "/", "\\")


def is_windows(path: str) -> bool:
    return _has_drive(path) if path[1:2] == ":" else path[:2] in ("\\\\", "//")


def _is_plain(path: str) -> bool:
    """Say whether a path is absolute and normalized already, as nearly all are."""
    return path[:1] == "/" != path[-1:] and "/." not in path and "//" not in path


def normalize(path: str) -> str:
    """Give one spelling to a path: forward slashes, a capital drive letter, no dots."""
    if _is_plain(path):
        return path
    if path.startswith("file://"):
        from urllib.parse import unquote

        path = unquote(path[7:])
        path = path[1:] if _has_drive(path[1:]) else path
    path = path.removeprefix("\\\\?\\")
    if is_windows(path):
        path = path[0].upper() + path[1:].replace("\\", "/")
    return posixpath.normpath(path) if path else ""


def _with_drive(path: str) -> str:
    """Rewrite Git Bash's `/d/app` as `D:/app`, also behind the folder of WSL or Cygwin."""
    drive, _, rest = path.removeprefix("/mnt").removeprefix("/cygdrive")[1:].partition("/")
    return f"{drive}:/{rest}" if len(drive) == 1 and drive.isalpha() else path


def resolve(path: str, cwd: str) -> str:
    """Anchor a relative path at `cwd`. One that starts with `~` or a variable stays as typed."""
    if cwd[1:2] == ":" and path[:1] == "/":
        path = _with_drive(path)
    if _is_plain(path):
        return path
    if is_windows(cwd) or path.startswith(("$TMPDIR\\", "~\\")):
        path = path.replace("\\", "/")
    if not cwd or path.startswith(("/", "~", "$", "file://")) or is_windows(path):
        return normalize(path)
    return normalize(f"{cwd.rstrip('/')}/{path}")


def is_inside(path: str, folder: str) -> bool:
    """Say whether a normalized path is `folder` or lies under it."""
    if is_windows(folder):
        path, folder = path.lower(), folder.lower()
    return bool(folder) and (path == folder or path.startswith(folder.rstrip("/") + "/"))
