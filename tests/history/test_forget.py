from tests.support import ago, at, lines_by_key, patch, sides, write


def test_forgetting_asks_first(home):
    home.work(delegated=5, typed=3)
    assert "8 lines in 2 calls" in home.run("forget", "--all", input="n\n", code=1).stderr
    assert "--yes" in home.run("forget", "--all", code=1).stderr
    assert "say what to forget" in home.run("forget", "--yes", code=2).stderr
    assert sides(home.report()) == (5, 3)
    home.run("forget", "--all", input="y\n")
    assert sides(home.report()) == (0, 0)


def test_forgotten_days_do_not_come_back_by_any_road(home):
    log = home.claude(at("2026-03-01T12:00"))
    write(log, 3, call_id="toolu_old")
    log.at = at("2026-03-02T12:00")
    write(log, 4)
    write(home.claude(at("2026-03-05T12:00")), 3, call_id="toolu_old")
    home.run("forget", "--before", "2026-03-02", "--yes")
    assert lines_by_key(home.report()) == {"2026-03-02": 4}
    patch(home.codex(at("2026-02-01T12:00")), 9)
    (home.data / "history.duckdb").unlink()
    assert lines_by_key(home.report()) == {"2026-03-02": 4}
    assert home.report(metric="tokens")["days"][0]["key"] == "2026-03-02"


def test_a_forgotten_project_leaves_no_name_and_new_work_counts(home):
    secret = home.claude(ago(1), cwd="/work/zq-hidden")
    write(secret, 3, "zq-file.py")
    write(home.claude(), 4)
    home.run("forget", "--project", "zq-hidden", "--yes")
    assert lines_by_key(home.report(by="project")) == {"app": 4}
    for file in home.data.iterdir():
        assert b"zq-" not in file.read_bytes(), file
    secret.at = ago(seconds=-30)
    write(secret, 5)
    assert lines_by_key(home.report(by="project")) == {"zq-hidden": 5, "app": 4}
