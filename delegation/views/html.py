"""Fill a page's template. Text from a log or a repository stays text."""

from importlib import resources

import jinja2

from delegation.phrases import money, percent, plural, printable, threshold


def render_template(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: (
            "\n".join(map(printable, value.split("\n"))) if type(value) is str else value
        ),
    )
    environment.filters |= {"percent": percent, "threshold": threshold, "plural": plural}
    environment.filters |= {"number": "{:,}".format, "money": money}
    package = resources.files(__package__)
    page = environment.from_string(package.joinpath(template).read_text("utf-8"))
    return page.render(style=package.joinpath("page.css").read_text("utf-8"), **values)
