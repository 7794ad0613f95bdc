"""What `score --out` writes: reports for an agent, a program, a CI server and a person."""

import json
import os
import re
import shutil
from xml.etree import ElementTree

from delegation.errors import UsageError
from delegation.scorecard import report
from delegation.scorecard.results import DOCUMENTED, UNMEASURABLE, Result
from delegation.scorecard.workspace import EVIDENCE
from delegation.system import files
from delegation.views import html, scatter, scorecard

_MARK = ".written-by-delegation"
# Each report, and what shows that we wrote it.
_REPORTS = {
    "summary.md": rb"\A# Scorecard: (pass|fail|review)\b",
    "metrics.json": rb'\A\{\s+"schema": 1,\s+"verdict": ',
    "junit.xml": rb'\A<testsuite name="scorecard" ',
    "index.html": rb"<title>Scorecard: (pass|fail|review)</title>",
}


def check_folder(folder: str) -> None:
    """Raise UsageError if writing the reports would overwrite a file that we did not write."""
    for name, sign in _REPORTS.items():
        path = os.path.join(folder, name)
        if os.path.lexists(path) and not (
            os.path.isfile(path) and re.search(sign, files.read(path))
        ):
            raise UsageError(
                f"--out: {path} is there already and is not ours; choose another folder"
            )


def write(result: Result, folder: str) -> None:
    for item in result.items:
        own = prepare(folder, item.id)
        if item.now.folder and (item.needs_work or item.now.figures):
            shutil.copytree(item.now.folder, own, dirs_exist_ok=True, ignore_dangling_symlinks=True)
            _put(own, "output.txt", item.now.output)
    write_reports(result, folder, scorecard.document(result))


def prepare(folder: str, item: str) -> str:
    """Clear our earlier files from an item's folder, and return that folder."""
    if not files.matching(folder, ["*"]):
        # So that the reports are no part of the next change.
        _put(folder, ".gitignore", "*\n")
    own = os.path.join(folder, item)
    if os.path.exists(os.path.join(own, _MARK)):
        shutil.rmtree(own)
    elif os.path.lexists(own):
        raise UsageError(f"--out: {own} is there already and is not ours; choose another folder")
    return own


def write_reports(result: Result, folder: str, document: dict[str, object]) -> None:
    for own in (os.path.join(folder, item.id) for item in result.items):
        if os.path.isdir(own):
            _put(own, _MARK, "")
    _put(folder, "summary.md", report.summary(result))
    _put(folder, "metrics.json", json.dumps(document, indent=2) + "\n")
    _put(folder, "junit.xml", _junit(result))
    helpers = {
        "views": scorecard,
        "plain": report.strip_controls,
        "scatter": scatter.of,
        "evidence": EVIDENCE,
    }
    _put(folder, "index.html", html.render_template("score.html", result=result, **helpers))


def _put(folder: str, name: str, text: str) -> None:
    files.replace(os.path.join(folder, name), text.encode(errors="replace"), durable=False)


def _junit(result: Result) -> str:
    suite = ElementTree.Element("testsuite", name="scorecard", tests=str(len(result.items)))
    for item in result.items:
        case = ElementTree.SubElement(suite, "testcase", classname="scorecard", name=item.id)
        message = report.strip_controls(item.regression or item.now.reason)
        if item in result.faults:
            kind = "error" if item.now.status == UNMEASURABLE else "failure"
            ElementTree.SubElement(case, kind, message=message).text = report.strip_controls(
                item.now.output[-5000:]
            )
        elif item.needs_work or item.now.status == DOCUMENTED:
            ElementTree.SubElement(case, "skipped", message=message)
    for count, kind in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(count, str(len(suite.findall(f"*/{kind}"))))
    return ElementTree.tostring(suite, "unicode") + "\n"
