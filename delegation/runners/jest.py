"""Jest, which writes JUnit XML only with a plugin, and JSON by itself."""

import glob
import json
import os
from collections.abc import Iterator

from delegation.runners.node_scripts import NodeRunner
from delegation.runners.runner import ERROR, FAIL, PASS, SKIPPED, Case, OutputFiles
from delegation.system import files

_OUTCOMES = {"passed": PASS, "failed": FAIL}


class Jest(NodeRunner):
    name = "jest"
    mention = r"(?:^|[ /])(?:jest(?:\.js)?|react-scripts test)(?: |$)"
    plain_command = "jest"
    snapshot_names = ("__snapshots__", "*.snap")
    setup_names = ("jest.config.*", "jest.setup.*", "jest-preset.*", "setupTests.*")
    reads_results = True

    def with_report(self, command: str, folder: str) -> str:
        name = folder.removeprefix("$SCORE_OUT").replace("/", "-")
        return f'{command} --watchAll=false --json --outputFile="$SCORE_OUT/jest{name}.json"'

    def read(self, output: OutputFiles) -> Iterator[Case]:
        for report in sorted(glob.glob("*.json", root_dir=output.folder)):
            for file in json.loads(files.read(os.path.join(output.folder, report)))["testResults"]:
                tests = file["assertionResults"]
                for test in tests:
                    name, outcome = f"{file['name']}::{test['fullName']}", test["status"]
                    message = "\n".join(test["failureMessages"] or ())
                    yield Case(name, _OUTCOMES.get(outcome, SKIPPED), message)
                if file["status"] == "failed" and all(test["status"] != "failed" for test in tests):
                    yield Case(file["name"], ERROR, file["message"])


RUNNER = Jest()
