"""The manual is true: its blocks run, its commands exist and its links lead somewhere."""

import re
import tomllib
from urllib.parse import unquote, urlsplit

import pytest
from docs.following import follow
from docs.pages import PAGES, ROOT
from PIL import Image

from bandstand.cli.main import COMMANDS
from docs import terminal

BY_PATH = {page.path: page for page in PAGES}
OTHER_FLAGS = {
    "--iterations",
    "--initial-sim-time",
    "--ros-args",
    "--spawn-string",
    "--bandstand-seed",
    "--bandstand-out",
    "--python",
}
"""Of Gazebo, of ROS, of our plugin for pytest, and of benchmarks/install.py."""
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_its_blocks_run_in_order(page, tmp_path, request):
    follow(page, tmp_path, lambda: request.getfixturevalue("corpus"))


@each_page
def test_the_commands_in_its_sentences_exist_with_their_flags(page):
    for span in page.spans:
        if span.startswith("pip install "):
            assert terminal.run(span) == (0, "")
        elif span.startswith("--"):
            assert set(terminal.FLAG.findall(span)) <= OTHER_FLAGS.union(*map(terminal.flags, COMMANDS)), span
        elif found := re.match(r"(bandstand )?([a-z]+)( .*|$)", span):
            prefixed, name, rest = found.groups()
            if prefixed or name in COMMANDS:
                assert name in COMMANDS, span
                assert set(terminal.FLAG.findall(rest)) <= terminal.flags(name), span


@each_page
def test_its_links_lead_to_files_and_headings(page):
    for link in page.links:
        address = urlsplit(link)
        if not address.scheme:
            target = (page.path.parent / unquote(address.path)).resolve() if address.path else page.path
            assert target.exists(), link
            assert not address.fragment or address.fragment in BY_PATH[target].anchors, link


def test_every_image_is_shown_and_opens():
    shown = {(page.path.parent / image).resolve() for page in PAGES for image in page.images}
    assert shown == set((ROOT / "docs/images").iterdir())
    for path in shown:
        with Image.open(path) as image:
            image.load()


def test_the_readme_leads_to_every_page():
    readme = BY_PATH[ROOT / "README.md"]
    linked = {ROOT / urlsplit(link).path for link in readme.links}
    assert [page.name for page in PAGES if page is not readme and page.path not in linked] == []


def test_the_table_of_layers_is_the_one_that_imports_are_held_to():
    contract = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"][0]
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert [re.findall(r"\w+", row) for row in rows] == [re.findall(r"\w+", layer) for layer in contract["layers"]]
