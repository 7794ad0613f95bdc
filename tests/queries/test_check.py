import json

from tests.support import ago, patch, write


def test_check_passes_fails_or_lacks_data(home):
    home.run("check", "--min", "0", code=3)
    patch(home.codex(), 200)
    assert "no supervisor logs" in home.run("check", "--min", "0", code=3).stdout
    home.supervise(ago(hours=1))
    write(home.claude(), 200, "big `one`.py")
    home.run("check", "--min", "50%")
    home.run("check", "--min", "0.5", "--min-lines", "401", code=3)
    outputs = []
    for _ in range(2):
        home.run("check", "--min", "0.501", "--out", "out/check", code=1)
        outputs.append(
            [
                (home.project / "out/check" / name).read_text()
                for name in ("summary.md", "metrics.json")
            ]
        )
    summary, metrics = outputs[0]
    assert outputs[0] == outputs[1]
    assert "200 lines (write) to `` " in summary
    assert json.loads(metrics)["largest_writes"][0]["file"].endswith("big `one`.py")
