"""Mocha."""

import re

from delegation.runners.node_scripts import NodeRunner


class Mocha(NodeRunner):
    name = "mocha"
    mention, plain_command = r"(?:^|[ /])(?:_|ts-)?mocha(?:\.js)?(?: |$)", "mocha"
    setup_names = (".mocharc.*", "mocha.opts")

    def with_report(self, command: str, folder: str) -> str:
        # It takes one reporter only, and stopping at the first failure would hide the other tests.
        plain = re.sub(
            r" (?:(?:--reporter|-R)[ =](?!html|text|lcov)\S+|--bail|-b)(?= |$)", "", command
        )
        return f'{plain} --reporter xunit --reporter-option output="{folder}/junit.xml"'


RUNNER = Mocha()
