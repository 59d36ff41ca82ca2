"""The README and the manual say what the product does."""

import json
import re
import subprocess

import pytest

from softmargin.settings import Settings
from tests.support.requests import ROOT

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "models" / "README.md",
    *sorted((ROOT / "docs").glob("*.md")),
]
# A shell block that calls the local service, and the JSON block that follows it, if one does.
EXAMPLE = re.compile(r"```sh\n(curl [^`]*?localhost:8000[^`]*?)```\n(?:\n```json\n([^`]*?)```)?")


@pytest.mark.parametrize("page", ["README.md", "docs/calling.md", "docs/api.md"])
def test_the_curl_examples_print_what_is_shown(start_service, page):
    address, shown = f"127.0.0.1:{start_service().base_url.port}", 0
    for command, output in EXAMPLE.findall((ROOT / page).read_text(encoding="utf-8")):
        printed = subprocess.check_output(command.replace("localhost:8000", address), shell=True, text=True)
        if output:
            assert json.loads(printed) == json.loads(output)
            shown += 1
        else:
            assert "code" not in json.loads(printed), printed
    assert shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"](docs/{page.name})" not in readme] == []


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    assert [name for name in Settings.model_fields if f"| `{name.upper()}` |" not in page] == []
