"""Install the package as users do, outside the checkout."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import ROOT, sides

pytestmark = pytest.mark.package

# pip needs the machine's own settings to reach its index. The product never sees them.
PIP_ENVIRONMENT = dict(os.environ)


def python(interpreter, *arguments):
    subprocess.run([interpreter, "-m", *arguments], check=True, env=PIP_ENVIRONMENT)


@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_it_runs_once_installed(home, tmp_path, source):
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        python(sys.executable, "build", "--outdir", tmp_path / "dist", ROOT)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    programs = tmp_path / "my venv" / ("Scripts" if os.name == "nt" else "bin")
    python(sys.executable, "venv", programs.parent)
    python(programs / "python", "pip", "install", "-q", requirement)

    def run(*arguments):
        return subprocess.check_output([programs / "delegation", *arguments], encoding="utf-8")

    assert "Delegation rate 54.7%" in run("demo")
    home.work(delegated=30, typed=270)
    assert sides(json.loads(run("report", "--json", "--html", "page.html"))) == (30, 270)
    run("install")
    checks = json.loads(run("doctor", "--json"))["checks"]
    assert {check["name"]: check["status"] for check in checks}["hooks"] == "pass"
