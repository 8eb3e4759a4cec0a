"""Holds the table of tags to what the readers do, and the reference page to the table."""

import runpy
import shutil
from functools import cache
from pathlib import Path

import pytest
from formats.samples import serialized, with_findings

from bandstand.formats import markup, tags
from bandstand.formats.unread import section_of
from bandstand.support.errors import InputError

SAMPLES = Path(__file__).parent / "every_tag"
REFERENCE = Path(__file__).parents[2] / "docs" / "reference"
TABLES = {"sdf": tags.SDF, "urdf": tags.URDF}
ROWS = [(name, kind, key) for name, table in TABLES.items() for kind, section in table.items() for key in section]
# Each of these only selects, says that there is nothing, or sets a pace, which descriptions are not compared by.
INERT = {("sdf", "physics", "@name"), ("sdf", "geometry", "empty")}
INERT |= {("sdf", "physics", "real_time_factor"), ("sdf", "physics", "real_time_update_rate")}


def row(name, kind, key):
    return TABLES[name][kind][key]


def places(element, table, kind, path=""):
    """Yield each element with the section and the path under which its own children are listed."""
    yield element, kind, path
    for child in element.children:
        yield from places(child, table, *section_of(child, kind, path, table))


@cache
def parsed(path):
    return markup.parse(path.read_text(), path.name)


def samples(name):
    for path in sorted(SAMPLES.glob(f"*.{name}")):
        root = parsed(path).copy()
        yield path.name, root, list(places(root, TABLES[name], root.tag))


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tags") / "every_tag"
    shutil.copytree(SAMPLES, folder)

    @cache
    def read(text):
        (folder / "edited").write_text(text)
        description, findings = with_findings(folder / "edited")
        return description, {finding.message for finding in findings}

    return lambda root: read(serialized(root))


def with_key(name, kind, key, value):
    """Return a sample as it is, and again with `key` added to an element of the section `kind`."""
    _, root, _ = next(each for each in samples(name) if each[0] in ("world.sdf", "robot.urdf"))
    edited = root.copy()
    homes = [each for each in places(edited, TABLES[name], root.tag) if each[1] == kind and key.startswith(each[2])]
    element, _, path = max(homes, key=lambda each: (len(each[2]), kind == "physics" and len(each[0].children)))
    *containers, last = key.removeprefix(path).split("/")
    for tag in containers:
        element = element.add(tag, root.source)
    if last.startswith("@"):
        element.attributes[last[1:]] = value
    else:
        element.add(last, root.source, value)
    return root, edited


@pytest.mark.parametrize(
    ("name", "kind", "key"), [each for each in ROWS if row(*each).status in ("supported", "approximated")]
)
def test_a_supported_tag_changes_the_description(reader, name, kind, key):
    for _, root, found in samples(name):
        for element, section, path in found:
            tag = key.removeprefix(path)
            children, attributes = element.children, element.attributes
            if (section, key) != (kind, path + tag) or tag not in {
                *(f"@{a}" for a in attributes),
                *(c.tag for c in children),
            }:
                continue
            before, complaints = reader(root)
            assert not [message for message in complaints if "no effect" in message]
            element.children = [child for child in children if child.tag != tag]
            element.attributes = {other: value for other, value in attributes.items() if f"@{other}" != tag}
            try:
                if reader(root)[0] != before or (name, kind, key) in INERT:
                    return
            except InputError:
                return
            element.children, element.attributes = children, attributes
    pytest.fail("no sample has this tag, or the description is the same without it")


@pytest.mark.parametrize(
    ("name", "kind", "key"), [each for each in ROWS if row(*each).status in ("ignored", "harmless")]
)
def test_an_unsupported_tag_changes_nothing_and_is_reported_if_it_asks_for_something(reader, name, kind, key):
    tag = row(name, kind, key)
    original, edited = with_key(name, kind, key, "7")
    (before, said), (after, now_said) = reader(original), reader(edited)
    assert after == before
    assert [message.endswith(tag.note) for message in now_said - said] == [True] * (tag.status == "ignored")
    for default in tag.defaults:
        assert reader(with_key(name, kind, key, default)[1])[1] == said


@pytest.mark.parametrize("name", TABLES)
def test_the_samples_use_no_tag_that_the_table_lacks(name):
    handed_on = ("plugin", "sensor", "battery", "state", "model_state", "ros2_control", "transmission")
    handed_on += ("bandstand:soft_body",)
    for _, _, found in samples(name):
        for element, kind, path in found:
            if not path.startswith(handed_on) and not (name == "urdf" and kind in ("visual", "collision")):
                for key in (*(f"@{each}" for each in element.attributes), *(child.tag for child in element.children)):
                    assert any(f"{listed}/".startswith(f"{path}{key}/") for listed in TABLES[name][kind]), (
                        kind,
                        path + key,
                    )


def test_the_reference_page_is_up_to_date():
    page = runpy.run_path(str(REFERENCE / "tags.py"))["page"]()
    assert (REFERENCE / "tags.md").read_text(encoding="utf-8") == page, "run: python docs/reference/tags.py"
