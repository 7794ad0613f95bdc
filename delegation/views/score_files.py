"""What `score --out` writes: reports for an agent, a program, a CI server and a person."""

import json
import os
import shutil
from xml.etree import ElementTree

from delegation.scorecard import report
from delegation.scorecard.results import DOCUMENTED, UNMEASURABLE, Judged, Result
from delegation.system import files
from delegation.views import html, scorecard

_OUTPUT = "output.txt"


def write(result: Result, folder: str) -> None:
    if not os.path.isdir(folder):
        # So that the reports are no part of the next change.
        _put(folder, ".gitignore", "*\n")
    for item in result.items:
        _write_item(item, os.path.join(folder, item.id))
    _put(folder, "summary.md", report.summary(result))
    _put(folder, "metrics.json", json.dumps(scorecard.document(result), indent=2) + "\n")
    _put(folder, "junit.xml", _junit(result))
    _put(
        folder,
        "index.html",
        html.render("score.html", result=result, views=scorecard, plain=report.plain),
    )


def _put(folder: str, name: str, text: str) -> None:
    files.replace(os.path.join(folder, name), text.encode(errors="replace"), durable=False)


def _write_item(item: Judged, folder: str) -> None:
    mark = os.path.join(folder, ".written-by-delegation")
    if os.path.exists(mark):
        shutil.rmtree(folder)
    if item.needs_work:
        if not os.path.exists(folder):
            files.replace(mark, b"", durable=False)
        if item.now.folder:
            shutil.copytree(
                item.now.folder, folder, dirs_exist_ok=True, ignore_dangling_symlinks=True
            )
        _put(folder, _OUTPUT, item.now.output)


def _junit(result: Result) -> str:
    suite = ElementTree.Element("testsuite", name="scorecard", tests=str(len(result.items)))
    for item in result.items:
        case = ElementTree.SubElement(suite, "testcase", classname="scorecard", name=item.id)
        message = report.plain(item.regression or item.now.reason)
        if item in result.faults:
            kind = "error" if item.now.status == UNMEASURABLE else "failure"
            ElementTree.SubElement(case, kind, message=message).text = report.plain(
                item.now.output[-5000:]
            )
        elif item.needs_work or item.now.status == DOCUMENTED:
            ElementTree.SubElement(case, "skipped", message=message)
    for count, kind in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(count, str(len(suite.findall(f"*/{kind}"))))
    return ElementTree.tostring(suite, "unicode") + "\n"
