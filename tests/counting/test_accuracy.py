import sys

import pytest

from bench import accuracy


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins need Bash 4 and GNU tools")
def test_a_slice_of_generated_commands_matches_real_bash():
    cases = accuracy.measure(range(300))
    exact = {
        name: accuracy.score([(counter(command), true) for command, _, true in cases])[0]
        for name, counter in accuracy.COUNTERS.items()
    }
    assert len(cases) > 290
    assert exact["delegation"] >= accuracy.EXACT_OVERALL
    assert max(exact["marker regex"], exact["edit tools only"]) < 0.5
