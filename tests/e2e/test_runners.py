"""With each real runner, the card that `score init` writes gives the right verdicts."""

import json
import subprocess
import sys
from typing import NamedTuple

import pytest

from tests.e2e.conftest import MODULES

pytestmark = pytest.mark.e2e


class Sample(NamedTuple):
    """A project whose `size` is 7, with one test of that, one that always fails and one skipped."""

    files: dict
    code: str
    tests: str


def in_folder(folder, sample):
    files = {f"{folder}/{name}": text for name, text in sample.files.items()}
    return Sample(files, f"{folder}/{sample.code}", f"{folder}/{sample.tests}")


def node(script, header, skip="it.skip('later', () => {})", tests="test/shop.test.js", **more):
    manifest = {"name": "shop", "scripts": {"test": script, **more.pop("scripts", {})}, **more}
    is_module = header.startswith("import")
    text = f"""{header}
describe('shop', () => {{
  it('has a size', () => {{ assert.equal(shop.size, 7) }})
  it('is broken', () => {{ assert.ok(false) }})
  {skip}
}})
"""
    code = "export const size = 7\n" if is_module else "exports.size = 7\n"
    return Sample(
        {"package.json": json.dumps(manifest), "shop.js": code, tests: text}, "shop.js", tests
    )


REQUIRES = "const assert = require('assert'), shop = require('../shop.js')"
IMPORTS = (
    "import assert from 'assert'; import * as shop from '../shop.js'; import {describe, it} from "
)
PYTHON = Sample(
    {
        "shop.py": "size = 7\n",
        "tests/test_shop.py": '''import unittest
import shop

class Shop(unittest.TestCase):
    def test_size(self):
        """It has a size."""
        print("looking")
        self.assertEqual(shop.size, 7)

    def test_broken(self):
        self.fail()

    @unittest.skip("later")
    def test_later(self):
        pass
''',
    },
    "shop.py",
    "tests/test_shop.py",
)
GO_TESTS = """package shop
import "testing"
func TestSize(t *testing.T) { if Size != 7 { t.Fatal("wrong size") } }
func TestBroken(t *testing.T) { t.Fail() }
func TestLater(t *testing.T) { t.Skip() }
"""
RUST = """pub const SIZE: u8 = 7;
#[cfg(test)]
mod tests {
    #[test] fn size() { assert_eq!(super::SIZE, 7); }
    #[test] fn broken() { panic!() }
    #[test] #[ignore] fn later() {}
}
"""
CMAKE = """cmake_minimum_required(VERSION 3.21)
project(shop NONE)
enable_testing()
add_test(NAME size COMMAND sh tests/size.sh WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
add_test(NAME broken COMMAND false)
add_test(NAME later COMMAND true)
set_tests_properties(later PROPERTIES DISABLED TRUE)
"""
MOCHA = node(
    "npm run lint && npm run unit", REQUIRES, scripts={"lint": "false", "unit": "A=1 mocha -R dot"}
)
NODE = node("node --test", f"{REQUIRES}, {{describe, it}} = require('node:test')")
WORKSPACE = {
    "package.json": json.dumps({"workspaces": ["packages/*"], "scripts": {"test": "npm test -ws"}})
}
SAMPLES = {
    "pytest": in_folder("backend", PYTHON._replace(files={**PYTHON.files, "requirements.txt": ""})),
    "unittest": PYTHON,
    "jest": node("jest", REQUIRES),
    "vitest": node(
        "node wrapper.js", f"{IMPORTS}'vitest'", type="module", devDependencies={"vitest": "*"}
    ),
    "mocha": MOCHA,
    "node": NODE,
    "workspace": (inner := in_folder("packages/a", NODE))._replace(files=inner.files | WORKSPACE),
    "go": Sample(
        {
            "go.mod": "module shop\n",
            "shop.go": "package shop\nvar Size = 7\n",
            "shop_test.go": GO_TESTS,
        },
        "shop.go",
        "shop_test.go",
    ),
    "cargo": Sample(
        {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\n', "src/lib.rs": RUST},
        "src/lib.rs",
        "src/lib.rs",
    ),
    "ctest": Sample(
        {"CMakeLists.txt": CMAKE, "size": "size = 7\n", "tests/size.sh": "grep 7 size\n"},
        "size",
        "tests/size.sh",
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_first_card_judges_rightly(repository, home, monkeypatch, name):
    sample = SAMPLES[name]
    monkeypatch.setenv("PATH", f"{MODULES}/.bin", prepend=":")
    monkeypatch.setenv("CGO_ENABLED", "0")
    if name == "unittest":
        subprocess.run(
            [sys.executable, "-m", "venv", "--without-pip", home.path / "bare"], check=True
        )
        monkeypatch.setenv("PATH", f"{home.path}/bare/bin", prepend=":")
    if name in ("jest", "vitest", "mocha"):
        # These links lead out of the project, so a tree need not copy every client with them.
        (repository.root / "node_modules/.bin").mkdir(parents=True)
        for path in (name, f".bin/{name}"):
            (repository.root / "node_modules" / path).symlink_to((MODULES / path).resolve())
    repository.commit({**sample.files, ".gitignore": "node_modules\ntarget\nbuild\n*.lock\n"})
    assert "1 test passed, and these failed" in home.run("score", "init").stdout
    repository.commit()

    counts = "1 passed; 1 failed before and still does; 1 skipped."
    assert f"Verdict: accepted. {counts}" in repository.delegate("touch notes", "--verify")
    bug = f"sed -i 's/= 7/= 8/' {sample.code}"
    assert "what passed before" in repository.delegate(bug, "--verify", code=1)
    repository.delegate(f"echo 'not code (' > {sample.code}", "--verify", code=1)
    shown = repository.delegate(f"sed -i s/7/8/g {sample.code} {sample.tests}", "--verify", code=3)
    assert f"Verdict: review. {counts}" in shown
    assert "Behaviour has changed, perhaps on purpose" in shown
