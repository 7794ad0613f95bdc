"""Vitest."""

import re

from delegation.runners.node_scripts import NodeRunner


class Vitest(NodeRunner):
    name = "vitest"
    mention, plain_command = r"(?:^|[ /])vitest(?: |$)(?!bench)", "vitest run"
    snapshot_names = ("__snapshots__", "*.snap")
    setup_names = ("vitest.config.*", "vitest.*.config.*", "vitest.workspace.*", "vitest.setup.*")

    def with_report(self, command: str, folder: str) -> str:
        once = "" if re.search(r"[ -]run\b", command) else " --run"
        return f'{command}{once} --reporter=junit --outputFile.junit="{folder}/junit.xml"'


RUNNER = Vitest()
