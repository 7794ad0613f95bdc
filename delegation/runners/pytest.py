"""pytest."""

from collections.abc import Iterator

from delegation.runners import python_commands
from delegation.runners.runner import JUNIT, Project, Runner, Suite


class Pytest(Runner):
    name, language, manifests = "pytest", "python", python_commands.MANIFESTS
    test_folders = ("tests", "test")
    test_names = ("test_*.py", "*_test.py", "conftest.py")
    snapshot_names = ("__snapshots__", "*.ambr")
    setup_names = (
        *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
        # Python loads these before any test, or in pytest's place.
        *(
            "sitecustomize.py",
            "usercustomize.py",
            "pytest.py",
            "pytest",
            "_pytest",
            "*.dist-info",
            "*.egg-info",
        ),
    )

    def suites(self, project: Project) -> Iterator[Suite]:
        settings = "".join(map(project.text, ("pyproject.toml", "setup.cfg", "tox.ini")))
        if python_commands.test_files(project) or "pytest" in settings:
            for python in python_commands.pythons(project):
                # Otherwise one file that does not load would hide every other test.
                options = f'-q --continue-on-collection-errors --junitxml="{JUNIT}"'
                yield Suite(f"{python} -m pytest {options}", junit=JUNIT)


RUNNER = Pytest()
