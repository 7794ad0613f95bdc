"""How to start the Python that has a project's packages."""

import os
import shutil
from collections.abc import Iterator

from delegation.runners.runner import Project

MANIFESTS = (
    *("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini"),
    *("Pipfile", "requirements.txt", "manage.py"),
)


def pythons(project: Project) -> Iterator[str]:
    """Yield commands for Python, the likeliest first."""
    upwards = [
        "../" * depth for depth in range(len(list(filter(None, project.folder.split("/")))) + 1)
    ]
    if shutil.which("uv") and any(os.path.exists(project.at(up, "uv.lock")) for up in upwards):
        # Syncing would install the project afresh in each tree, and we install what changes.
        if any(os.path.isdir(project.at(up, ".venv")) for up in upwards):
            yield "uv run --no-sync python"
        yield "uv run python"
        yield "uv run --all-extras python"
    is_poetrys = "poetry.lock" in project.paths or "[tool.poetry" in project.text("pyproject.toml")
    if is_poetrys and shutil.which("poetry"):
        yield "poetry run python"
    if "Pipfile" in project.paths and shutil.which("pipenv"):
        yield "pipenv run python"
    for up in upwards:
        for environment in (".venv", "venv", "env", ".env"):
            for place in ("bin/python", "Scripts/python.exe"):
                if os.path.exists(project.at(up, environment, place)):
                    yield f"{up}{environment}/{place}"
    yield "python" if os.name == "nt" else "python3"


def test_files(project: Project) -> list[str]:
    """List the files that look like tests in Python."""
    names = ((path, path.rpartition("/")[2]) for path in project.paths if path.endswith(".py"))
    return [path for path, name in names if name.startswith("test") or name.endswith("_test.py")]
