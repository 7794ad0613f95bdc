"""Run the command in a process of its own, forked from one that has done all the imports.

Most of a short command's time is imports. The tests of what is imported, and those of the
installed package, start Python afresh.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

if CAN_FORK := sys.platform == "linux":
    _SERVER = multiprocessing.get_context("forkserver")
    _SERVER.set_forkserver_preload(["tests.preloaded"])


def run(arguments, input="", cwd=None, prelude=""):
    """Do as `subprocess.run` does with text. `prelude` is Python that the process runs first."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        given, output, errors = streams = [Path(folder, name) for name in "012"]
        given.write_text(input, "utf-8")
        settings = (streams, dict(os.environ), os.path.abspath(cwd or "."), prelude)
        process = _SERVER.Process(target=_become, args=(arguments, *settings))
        process.start()
        process.join(300)
        process.kill()
        texts = (path.read_text("utf-8") for path in (output, errors))
        done = subprocess.CompletedProcess(arguments, process.exitcode, *texts)
        process.join()
        process.close()
    return done


def _become(arguments, streams, environment, cwd, prelude):
    from delegation.__main__ import main

    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    time.tzset()
    tempfile.tempdir = None
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT if number else os.O_RDONLY), number)
    sys.stdin, sys.stdout, sys.stderr = (
        open(number, "w" if number else "r", encoding="utf-8", closefd=False)  # noqa: SIM115
        for number in range(3)
    )
    sys.argv = ["delegation", *arguments]
    exec(prelude, {})
    main()
