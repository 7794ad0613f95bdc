import tomllib

import pytest


@pytest.mark.parametrize(
    ("toml", "expected"),
    [
        ("[gate]\nwarn_bellow = 0.5", "gate.warn_bellow: unknown key; did you mean 'warn_below'?"),
        ("warn_below = 0.5", "warn_below: unknown key here; move it under [gate]"),
        (
            "[gate]\nwarn_below = 50",
            "gate.warn_below: 50 is not allowed; write a share from 0 to 1",
        ),
        ("[gate]\nblock_below = 0.9", "gate.block_below: must not be above gate.warn_below"),
        ('[gate]\nmetric = "landed"', "gate.metric: 'landed' is not allowed; use one of lines,"),
        ('timezone = "Tokyo"', "timezone: 'Tokyo' is not allowed; use an IANA name"),
        ('[logs]\nclaud = ["~/x"]', "logs.claud: unknown agent 'claud'; did you mean 'claude'?"),
        ('[logs]\nclaude = "~/x"', "logs.claude: '~/x' is not allowed; it should be a valid list"),
        ('[[roles]]\nagent = "codex"', "roles[1].role: missing"),
        ('[logs]\nclaude = ["C:\\Users\\me"]', "'single quotes'"),
    ],
)
def test_a_bad_setting_names_the_file_the_key_and_the_fix(home, toml, expected):
    home.configure(toml)
    (line,) = home.run("report", code=2).stderr.splitlines()
    assert str(home.own / "config.toml") in line
    assert expected in line


def test_settings_as_windows_saves_them(home):
    path, toml = home.own / "config.toml", "[gate]\r\ndays = 3\r\nwarn_below = 1\r\n"
    path.write_bytes(toml.encode("utf-8-sig"))
    assert home.json("config")["settings"]["gate"]["days"] == 3
    path.write_bytes(toml.encode("utf-16"))
    assert "save it again as UTF-8" in home.run("config", code=2).stderr


def test_what_config_prints_is_a_settings_file(home):
    home.configure('[[roles]]\nmodel = "sonnet"\nrole = "supervisor"')
    shown = home.run("config").stdout
    assert str(home.data / "history.duckdb") in shown
    home.configure(shown)
    assert home.json("config")["settings"] == tomllib.loads(shown)
