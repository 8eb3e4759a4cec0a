import re
import runpy
from pathlib import Path

import pytest

PAGES = runpy.run_path(str(Path(__file__).parents[2] / "docs/reference/plugins.py"))["pages"]


@pytest.mark.parametrize("name", ["plugins.md", "sensors.md"])
def test_the_page_is_what_the_code_says_and_its_links_lead_to_headings(name):
    ((path, text),) = [(path, text) for path, text in PAGES().items() if path.name == name]
    assert path.read_text(encoding="utf-8") == text, "run: make reference"
    headings = {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in re.findall("^## (.*)", text, re.M)}
    assert set(re.findall(r"\]\(#(.*?)\)", text)) <= headings
