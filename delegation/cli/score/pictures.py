"""The `score pictures` command."""

import os
import sys

import click

from delegation.cli.output import json_option, print_json, say
from delegation.pictures import pairing, require_extra
from delegation.pictures.records import Limits
from delegation.scorecard import designs
from delegation.scorecard.results import PASS, UNMEASURABLE, JudgedItem, Result
from delegation.scorecard.workspace import EVIDENCE
from delegation.views.scorecard import render_pairs

_ITEM = "pictures"


@click.command()
@click.argument("reference", type=click.Path(exists=True))
@click.argument("candidate", type=click.Path(exists=True))
@click.option("--strict", is_flag=True, help="Let no pixel change.")
@click.option("--out", type=click.Path(file_okay=False), help="Write the reports to this folder.")
@json_option
def pictures(reference: str, candidate: str, strict: bool, out: str | None, as_json: bool) -> None:
    """Hold shots to their designs, with no card.

    Give two files, or two folders, whose pictures pair by name. Exits 1 unless they pass.
    """
    require_extra("pictures")
    from delegation.pictures.design import DesignCheck

    pairs = pairing.pair_up(reference, candidate)
    for pair in pairs:
        pair.is_strict = strict
    if out:
        from delegation.views import score_files

        score_files.check_folder(out)
    folder = os.path.join(score_files.prepare(out, _ITEM), EVIDENCE) if out else ""
    DesignCheck(Limits(), folder, is_thorough=not os.path.isdir(reference)).judge(pairs)
    found = designs.of_pairs(pairs)
    result = Result([JudgedItem(_ITEM, "", "", "", found)])
    document = {
        "schema": 1,
        "verdict": result.verdict,
        "reason": found.reason or None,
        **found.details,
    }
    if out:
        score_files.write_reports(result, out, document)
    if as_json:
        print_json(document)
        for pair in pairs:
            if pair.status == UNMEASURABLE:
                say(f"delegation: {pair.reason}", err=True)
    else:
        sys.stdout.write(render_pairs(found, out))
    sys.exit(0 if found.status == PASS else 1)
