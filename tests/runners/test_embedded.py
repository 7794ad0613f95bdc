"""Only a part of a manifest, or of a Rust source file, is protected."""

import json
import tomllib

import pytest

from delegation.runners import embedded

RUST = """pub fn brace() -> char { '{' }
// #[test] in a comment
#[cfg(not(test))]
fn real() {}
#[cfg(test)]
use std::{fmt, io};
#[cfg(all(unix, test))]
mod tests {
    #[test]
    fn one<'a>() { assert_eq!(r#"}"#, "\\"}"); /* } */ }
}
fn after() -> u8 { 1 }
#[tokio::test(flavor = "multi_thread")]
#[ignore]
async fn two() {}
"""


def test_the_tests_in_rust_source():
    rust = embedded.of("src/lib.rs")
    part = rust.part(RUST)
    assert [word for word in ("fmt, io};", "fn one", "#[ignore]") if word not in part] == []
    assert [word for word in ("brace", "real", "after", "comment") if word in part] == []
    new = RUST.replace("{ 1 }", "{ 2 }")
    assert rust.part(new) == part
    assert rust.with_old_part(new.replace("fn one", "fn other"), RUST) == new
    assert rust.part(rust.with_old_part("fn after() {}", RUST)) == part


@pytest.mark.parametrize(
    ("name", "old", "new", "parse", "undone"),
    [
        (
            "package.json",
            '{"version": "1", "scripts": {"test": "jest", "lint": "a"}}',
            '{"version": "2", "scripts": {"test": "true", "lint": "b"}, "jest": {"bail": 1}}',
            json.loads,
            {"version": "2", "scripts": {"test": "jest", "lint": "b"}},
        ),
        (
            "pyproject.toml",
            "[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = '-q'",
            "[project]\nversion = '2'\n[project.entry-points.pytest11]\na = 'b'",
            tomllib.loads,
            {
                "project": {"version": "2", "entry-points": {}},
                "tool": {"pytest": {"ini_options": {"addopts": "-q"}}},
            },
        ),
        (
            "Cargo.toml",
            "[lib]",
            "[lib]\nname = 'a'\ntest = false",
            tomllib.loads,
            {"lib": {"name": "a"}},
        ),
    ],
)
def test_a_manifest_gets_its_old_test_settings_back(name, old, new, parse, undone):
    manifest = embedded.of(f"sub/{name}")
    assert manifest.part(old) != manifest.part(new)
    assert parse(manifest.with_old_part(new, old)) == undone
