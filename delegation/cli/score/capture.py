"""The `score capture` command."""

import os
import re
import sys
from contextlib import nullcontext

import click

from delegation.cli.output import say
from delegation.pictures import capture_targets, pairing, require_extra
from delegation.pictures.records import Size


def _size(text: str) -> Size:
    if not (match := re.fullmatch(r"([1-9]\d{0,3})x([1-9]\d{0,3})", text)):
        raise click.BadParameter("give a width and a height under 10,000, such as 390x844")
    return int(match[1]), int(match[2])


@click.command()
@click.option("--storybook", metavar="DIR_OR_URL", help="Take its stories that are named Default.")
@click.option("--page", metavar="FILE_OR_URL", help="Take this page.")
@click.option(
    "--like", type=click.Path(exists=True), help="The designs, which give sizes and names."
)
@click.option(
    "--size", type=_size, metavar="WxH", help="With no design.  [default: the whole page]"
)
@click.option(
    "--scale", type=click.IntRange(1, 4), default=1, help="2 for a design exported at 2x."
)
@click.option("--dark", is_flag=True, help="Use the dark colour scheme.")
@click.option("--hide", default="", metavar="SELECTOR", help="Hide this, for an object's off shot.")
@click.option("--out", required=True, metavar="PATH", help="A folder, or for a page a .png file.")
def capture(
    storybook: str | None,
    page: str | None,
    like: str | None,
    size: Size | None,
    scale: int,
    dark: bool,
    hide: str,
    out: str,
) -> None:
    """Take repeatable pictures of a Storybook or a page.

    Exits 1 if two shots of one differ, or if it is larger than its design.
    """
    if bool(storybook) == bool(page):
        raise click.UsageError("give either --storybook or --page")
    designs = pairing.pictures_in(like) if like else {}
    if like and not designs:
        raise click.UsageError(f"--like: {like} has no pictures")
    require_extra("browser")
    from delegation.pictures import camera

    faults = 0
    with (
        capture_targets.serve_storybook(storybook) if storybook else nullcontext("") as address,
        camera.opened(camera.CameraSettings(size, scale, dark, hide)) as taker,
    ):
        if page:
            chosen = [capture_targets.of_page(page, designs)]
        else:
            index = taker.fetch(f"{address}/index.json")
            chosen = capture_targets.of_storybook(address, index, designs)
        for subject in chosen:
            path = os.path.join(out, subject.name + (".off.png" if hide else ".png"))
            path = out if page and out.lower().endswith(".png") else path
            if subject.design and os.path.realpath(path) == os.path.realpath(subject.design):
                raise click.UsageError(f"--out: that would overwrite the design {subject.design}")
            fault = taker.take(subject, path)
            faults += bool(fault)
            say(f"delegation: {subject.name}: {fault}" if fault else path, err=bool(fault))
    sys.exit(1 if faults else 0)
