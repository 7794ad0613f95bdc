"""Node's own runner, `node --test`."""

import re

from delegation.runners.node_scripts import NodeRunner


class Node(NodeRunner):
    name = "node:test"
    mention, plain_command = r"(?:^|[ /])(?:node|tsx) (?:.* )?--test(?: |$)", "node --test"
    snapshot_names = ("*.snapshot",)
    test_names = (*NodeRunner.test_names, "test.[cm]js", "test.js", "test-*.js", "*-test.js")

    def with_report(self, command: str, folder: str) -> str:
        plain = re.sub(r" --test-reporter(?:-destination)?[ =]\S+", "", command)
        # It does not make the report's folder.
        made = "" if folder == "$SCORE_OUT" else f'$(mkdir -p "{folder}")'
        options = f'--test-reporter=junit --test-reporter-destination="{folder}/junit.xml"{made}'
        return re.sub(r" --test(?= |$)", lambda _: f" --test {options}", plain, count=1)


RUNNER = Node()
