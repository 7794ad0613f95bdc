"""Find what a tree needs besides the project's own files, so that it can have private copies."""

import glob
import os
import posixpath
import re
import shutil
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress

from delegation import runners
from delegation.errors import DelegationError, UsageError
from delegation.system import files
from delegation.trees import generated, pythons
from delegation.trees.file_index import folders_of, is_under
from delegation.trees.mirror import Original
from delegation.trees.recorder import CheckoutRecorder

# From a tree's root, the folder for copies of what lies outside the checkout.
OUTSIDE = "../../environments"

_PYTHON_MANIFEST = re.compile(r"pyproject\.toml|setup\.(py|cfg)|Pipfile|requirements.*\.txt")
# Tools that keep a project's environment elsewhere: the file that shows them, and how to ask them.
_FINDERS = {
    "poetry.lock": ("poetry", "env", "info", "--path"),
    "poetry.toml": ("poetry", "env", "info", "--path"),
    "Pipfile": ("pipenv", "--venv"),
}
_VARIABLES = {
    # These tools would name an environment after the tree's path, and leave it behind.
    "POETRY_VIRTUALENVS_IN_PROJECT": "true",
    "PIPENV_VENV_IN_PROJECT": "1",
    # uv links packages to its cache by default, so an edit would reach the user's copy too.
    "UV_LINK_MODE": "copy",
}
# So does pnpm. npm warns about a setting that it does not know, so only pnpm's projects get it.
_PNPM_VARIABLES = dict.fromkeys(
    ("npm_config_package_import_method", "pnpm_config_package_import_method"), "clone-or-copy"
)


class Dependencies:
    """The dependency folders and other ignored files of the latest recording's checkout."""

    def __init__(
        self,
        recorder: CheckoutRecorder,
        copied: Sequence[str],
        commands: Sequence[str],
        has_setup: bool,
    ) -> None:
        """Find the dependencies. `copied`, `commands` and `has_setup` come from the card."""
        self._recorder, self._root = recorder, recorder.checkout.root
        # Each original, by its place in a tree.
        self.originals: dict[str, Original] = {}
        # The place of the virtual environment that `python` means, and whether tools are told so.
        self.active, self.is_activated = "", False
        self.ignored = recorder.list_ignored()
        self._names = {posixpath.basename(path) for path in recorder.entries}
        for path in () if has_setup else (*self.ignored, *recorder.unignored_dependencies):
            if generated.is_dependency_folder(self._at(path), is_ignored=True):
                self._add(path, self._at(path))
        for pattern in copied:
            for path in self._ignored_matches(pattern):
                self._add(path, self._at(path))
        self._add_managed_environments()
        self._add_named_environments(commands)
        self._add_active_environment()

    def variables(self) -> dict[str, str]:
        """Return the settings that keep package managers inside a tree."""
        uses_pnpm = not self._names.isdisjoint(("pnpm-lock.yaml", "pnpm-workspace.yaml")) or any(
            os.path.exists(f"{original.path}/.modules.yaml") for original in self.originals.values()
        )
        return _VARIABLES | (_PNPM_VARIABLES if uses_pnpm else {})

    def left_out(self) -> list[str]:
        """List the ignored paths that a tree lacks and that tests could need.

        Build output is not among them, since a copy of it would be stale.
        """
        ignored, found = set(self.ignored), []
        for path in self.ignored:
            full = self._at(path)
            is_made = generated.is_cache(full) or generated.may_be_build_output(full)
            # A folder whose files are all ignored is listed beside them.
            is_inner = not ignored.isdisjoint(folders_of([path]))
            has_copy = is_under(path, self.originals) or path in folders_of(self.originals)
            found += [] if is_made or is_inner or has_copy else [path]
        return found

    def _at(self, path: str) -> str:
        return os.path.join(self._root, path)

    def _add(self, place: str, source: str) -> None:
        if os.path.exists(source) and not is_under(place, self.originals):
            is_dependency = generated.is_dependency_folder(self._at(source), is_ignored=True)
            self.originals = {p: o for p, o in self.originals.items() if not is_under(p, [place])}
            self.originals[place] = Original(source, is_dependency)

    def _ignored_matches(self, pattern: str) -> Iterator[str]:
        """Yield what a `copy` pattern names, but for the files that a tree has anyway."""
        found = glob.glob(pattern.rstrip("/"), root_dir=self._root, include_hidden=True)
        if not found:
            raise UsageError(f"scorecard.toml: copy: {pattern} is not there; make it, or unlist it")
        for match in (posixpath.normpath(path.replace(os.sep, "/")) for path in found):
            if is_under(match, (*self.ignored, *self._recorder.unignored_dependencies)):
                yield match
            else:
                yield from (path for path in self.ignored if is_under(path, [match]))

    def _add_environment(self, folder: str) -> str:
        """Add a virtual environment wherever it lies, and return its place."""
        real = os.path.realpath(folder)
        for place, original in self.originals.items():
            if original.path == real:
                return place
        place = real.removeprefix(self._root + os.sep).replace(os.sep, "/")
        if os.path.isabs(place) or real.startswith(self._recorder.folder):
            place = f"{OUTSIDE}/{zlib.crc32(os.fsencode(real)):08x}"
        self._add(place, real)
        return place

    def _add_managed_environments(self) -> None:
        """Add the environments that Poetry and Pipenv keep elsewhere, as the tree's `.venv`."""
        finders = {}
        for path in self._recorder.entries:
            folder, _, name = path.rpartition("/")
            if name == "pyproject.toml" and b"[tool.poetry" in files.read(self._at(path)):
                name = "poetry.lock"
            # Asking takes most of a second, and a project's fixtures can have many manifests.
            if name in _FINDERS and not runners.is_test_file(path):
                finders[posixpath.join(folder, ".venv")] = _FINDERS[name]
        for place, (tool, *arguments) in finders.items():
            has_one = "VIRTUAL_ENV" in os.environ or os.path.lexists(self._at(place))
            if not has_one and (program := shutil.which(tool)):
                found = pythons.output_of([program, *arguments], os.path.dirname(self._at(place)))
                if found and generated.is_virtual_environment(found):
                    self._add(place, found)

    def _add_named_environments(self, commands: Sequence[str]) -> None:
        """Add those that the card's commands or uv's setting name, if they are this project's."""
        named = re.findall(r"""([^\s"'=;&|(]+)/(?:bin|Scripts)/""", " ".join(commands))
        for folder in (self._at(os.path.expanduser(os.path.expandvars(n))) for n in set(named)):
            if generated.is_virtual_environment(folder) and self._is_installed_in(folder):
                self._add_environment(folder)
        if generated.is_virtual_environment(folder := os.getenv("UV_PROJECT_ENVIRONMENT", "-")):
            self._add_environment(folder)

    def _is_installed_in(self, environment: str) -> bool:
        """Say whether an environment holds an editable install of this project."""
        root = os.fsencode(self._root)
        patterns = ("*/python*/site-packages", "Lib/site-packages")
        folders = (f for p in patterns for f in glob.glob(f"{glob.escape(environment)}/{p}"))
        pointers = (p for f in folders for p in files.matching(f, ("*.pth", "_*editable*.py")))
        return any(root in files.read(pointer) for pointer in pointers)

    def _add_active_environment(self) -> None:
        """Add the environment in which `pip install` would install, in a Python project."""
        has_manifest = any(map(_PYTHON_MANIFEST.fullmatch, self._names))
        if not has_manifest and not any(name.endswith(".py") for name in self._names):
            return
        activated = os.getenv("VIRTUAL_ENV", "")
        if activated and generated.is_virtual_environment(activated):
            self.active, self.is_activated = self._add_environment(activated), True
            return
        python = shutil.which("python" if sys.platform == "win32" else "python3")
        # If that Python does not run, nothing can be installed in it either.
        with suppress(DelegationError):
            if has_manifest and python:
                self._add_environment_of(pythons.describe(python, self._root))

    def _add_environment_of(self, python: pythons.Python) -> None:
        if generated.is_virtual_environment(python.prefix):
            self.active = self._add_environment(python.prefix)
        else:
            layer = os.path.join(self._recorder.folder, "python")
            pythons.make_overlay_environment(python, layer)
            self.active = self._add_environment(layer)
            # Poetry and uv install into an active Conda environment, unless another is named.
            self.is_activated = os.getenv("CONDA_DEFAULT_ENV", "base") != "base"
