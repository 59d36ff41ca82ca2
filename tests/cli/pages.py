"""Runs the commands that a page of the manual shows, and compares what they print with the page."""

import re
import shlex

from tests.support.requests import ROOT


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    """Each command's arguments, with the output that the page shows for it."""
    for block in blocks(page, "console"):
        for entry in re.split(r"^\$ softmargin ", block, flags=re.MULTILINE)[1:]:
            line, _, output = entry.partition("\n")
            yield shlex.split(line), output


def comparable(output):
    """The gap of an optimal fit is rounding noise, which differs between processors."""
    return re.sub(r"optimal, relative gap \S+", "optimal", output)


def write_tutorial_files():
    for code in blocks("tutorial.md", "python"):
        exec(code, {})
