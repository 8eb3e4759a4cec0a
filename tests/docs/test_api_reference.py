"""The reference of Python is what the code says, and what it lists explains itself."""

import inspect
import re
import runpy

from docs.pages import ROOT

API = runpy.run_path(str(ROOT / "docs/reference/api.py"))


def listed():
    return [each for module in API["modules"]() for top, members in API["entries"](module) for each in (top, *members)]


def test_the_page_is_what_the_code_says():
    assert API["PAGE"].read_text(encoding="utf-8") == API["page"](), "run: make reference"


def test_each_function_class_and_property_says_what_it_does():
    described = [each for each in listed() if callable(each.thing) or isinstance(each.thing, property)]
    assert len(described) > 300
    assert [each.name for each in described if not each.summary()] == []


def test_a_function_of_several_arguments_explains_each():
    def unexplained(entry):
        names = list(entry.signature.parameters)
        text = inspect.getdoc(entry.thing) or ""
        return [name for name in names if len(names) > 1 and not re.search(rf"\b{name}\b", text)]

    functions = [each for each in listed() if each.signature and not inspect.isclass(each.thing)]
    assert {each.name: names for each in functions if (names := unexplained(each))} == {}
