"""Whatever is done to a file, reading it gives a description that can be laid out, or an InputError."""

from pathlib import Path

import pytest
from formats.samples import serialized, with_findings
from hypothesis import given
from hypothesis import strategies as st

from bandstand.formats import markup
from bandstand.scene.single_model import laid_out
from bandstand.support.errors import InputError

SAMPLES = Path(__file__).parent / "every_tag"
NUMBERS = "|0|-1|1e308|1e-320|nan|0 0 0|0 0|1,5|true"
NAMES = "world|__model__|base|arm|::|a::b|fixed|ball|..|/|model://|package://|file://|${1}|$(find)|old.sdf|é"
WORDS = f"{NUMBERS}|{NAMES}".split("|")


def survives(text):
    try:
        description, _ = with_findings(text, search=[SAMPLES], skip_missing=True)
    except InputError as error:
        assert error.source.file
    else:
        laid_out(description)


def damage(root, edits):
    elements = list(root.walk())
    for how, where, other, word in edits:
        element, donor = elements[where % len(elements)], elements[other % len(elements)]
        if how == "text":
            element.text = word
        elif how == "attribute":
            element.attributes[[*element.attributes, "name"][other % (len(element.attributes) + 1)]] = word
        elif how == "empty":
            element.children, element.attributes = (
                element.children[: other % 3],
                element.attributes if other % 2 else {},
            )
        elif how == "graft":
            element.children.append(donor.copy())
        else:
            element.tag = donor.tag
    return serialized(root)


KINDS = ["text", "attribute", "empty", "graft", "rename"]
places = st.integers(0, 10_000)


@pytest.mark.parametrize("name", ["world.sdf", "old.sdf", "robot.urdf"])
@given(st.lists(st.tuples(st.sampled_from(KINDS), places, places, st.sampled_from(WORDS)), min_size=1, max_size=4))
def test_no_change_to_the_tree_gives_a_traceback(name, edits):
    survives(damage(markup.parse((SAMPLES / name).read_text(), name), edits))


@given(places, st.integers(0, 40), st.text("<>/&\"'=!-?[] \n\0aé${}()", max_size=6))
def test_no_change_to_the_text_gives_a_traceback(where, length, insertion):
    text = (SAMPLES / "robot.urdf").read_text()
    where = 1 + where % len(text)
    survives(text[:where] + insertion + text[where + length :])
