"""Recognize what tools make: dependency folders, caches and build output. None of it is work."""

import os
from fnmatch import fnmatch

NODE_MODULES, VENV_FILE = "node_modules", "pyvenv.cfg"
# The file that each package manager leaves in the `node_modules` that it installed.
NODE_MARKERS = {
    ".modules.yaml": "pnpm",
    ".yarn-integrity": "yarn",
    ".yarn-state.yml": "yarn",
    ".package-lock.json": "npm",
}

_CACHES = (
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox"),
    *(".gradle", ".turbo", ".next", ".nx", ".parcel-cache", ".zig-cache", ".dart_tool"),
)
_ENVIRONMENT_NAMES = (
    *("bin", "Scripts", "lib", "lib64", "Lib", "include", "Include", "share", "etc", "man"),
    *(VENV_FILE, "CACHEDIR.TAG", ".gitignore", ".lock"),
)
_OUTPUT_ANYWHERE = (
    *("*.egg-info", ".eggs", ".hypothesis", ".nyc_output", "htmlcov", ".coverage", "*.pyc"),
    *("*.o", "*.class", "*.tsbuildinfo", ".eslintcache", ".DS_Store"),
)
# Elsewhere, as in `src/build`, these are source that a careless ignore rule happens to match.
_OUTPUT_BESIDE_MANIFEST = ("build", "dist", "target", "out", "coverage", "obj", "_build", ".build")
_MANIFESTS = (
    *("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "pom.xml"),
    *("build.gradle", "build.gradle.kts", "CMakeLists.txt", "Package.swift", "mix.exs"),
)


def _has(folder: str, *names: str) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in names)


def is_virtual_environment(path: str) -> bool:
    return _has(path, VENV_FILE)


def foreign_names_in_environment(path: str) -> list[str]:
    """List what else is in a virtual environment, as there is after `python -m venv .`."""
    return [name for name in os.listdir(path) if name not in _ENVIRONMENT_NAMES]


def is_dependency_folder(path: str, is_ignored: bool) -> bool:
    """Say whether an untracked folder holds installed packages.

    A `node_modules` that is not ignored, and that no package manager made, is a test's fixture.
    """
    if os.path.basename(path) == NODE_MODULES:
        return is_ignored or _has(path, *NODE_MARKERS)
    return is_virtual_environment(path)


def is_cache(path: str) -> bool:
    """Say whether an untracked folder is a cache, which its tool keeps up to date by itself."""
    is_marked = _has(path, "CACHEDIR.TAG") and not is_virtual_environment(path)
    is_cmakes = _has(path, "CMakeCache.txt") and not _has(path, "CMakeLists.txt")
    return os.path.basename(path) in _CACHES or is_marked or is_cmakes


def may_be_build_output(path: str) -> bool:
    """Say whether a file or folder is build output, provided that Git ignores it."""
    folder, name = os.path.split(path)
    if name in _OUTPUT_BESIDE_MANIFEST:
        return os.path.isdir(path) and _has(folder, *_MANIFESTS)
    return any(fnmatch(name, pattern) for pattern in _OUTPUT_ANYWHERE)
