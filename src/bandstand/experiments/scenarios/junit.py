"""Writes the results of scenarios as JUnit's XML, which every CI service shows."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from bandstand.experiments.scenarios.suite import Case
from bandstand.support.errors import Error
from bandstand.support.storage import replacing

_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def write_junit(cases: Sequence[Case], path: Path, refused: Sequence[Error] = ()) -> None:
    """Write a test case for each scenario.

    An unmet expectation is a failure. A run that broke off, or a file that was `refused`, is an error.
    """
    root = ElementTree.Element("testsuites", name="bandstand")
    suite = ElementTree.SubElement(root, "testsuite", name="bandstand")
    for case in cases:
        result, element = case.result, _test(suite, case.scenario.title, case.scenario.source.file, case.result.wall)
        if result.ros:
            properties = _add(element, "properties", None)
            for name, value in result.properties().items():
                _add(properties, "property", None, name=name, value=value)
        if not result.passed:
            kind = "failure" if result.status == "failed" else "error"
            _add(
                element,
                kind,
                case.explain(),
                type="inconclusive" if result.inconclusive else result.status,
                message=result.reason(),
            )
        lines = [f"{each.name}: {each.expected}: {each.happened}" for each in result.verdicts]
        lines += [result.about_nodes()] if result.ros else []
        lines += [
            f"[[ATTACHMENT|{Path(file).absolute()}]]" for file in case.left.values() if Path(file[:250]).is_file()
        ]
        _add(element, "system-out", "\n".join(lines))
    for error in refused:
        element = _test(suite, Path(error.source.file).stem or "scenario", error.source.file, 0)
        _add(element, "error", str(error), type="refused", message=str(error))
    counts, seconds = Counter(part.tag for test in suite for part in test), sum(case.result.wall for case in cases)
    totals = {"tests": len(suite), "failures": counts["failure"], "errors": counts["error"], "time": f"{seconds:.3f}"}
    for element in (root, suite):
        element.attrib.update({name: str(value) for name, value in totals.items()})
    suite.set("skipped", "0")
    ElementTree.indent(root)
    with replacing(path) as scratch:
        ElementTree.ElementTree(root).write(scratch, encoding="utf-8", xml_declaration=True)


def _test(suite: ElementTree.Element, name: str, file: str, seconds: float) -> ElementTree.Element:
    group = (
        ".".join(part for part in Path(file).with_name(Path(file).stem or "_").parts if part.strip("./\\"))
        if file
        else ""
    )
    return _add(suite, "testcase", None, name=name, classname=group, file=file, time=f"{seconds:.3f}")


def _add(parent: ElementTree.Element, tag: str, text: str | None, **attributes: str) -> ElementTree.Element:
    element = ElementTree.SubElement(
        parent, tag, {key: _NOT_XML.sub("\ufffd", each) for key, each in attributes.items()}
    )
    element.text = text and _NOT_XML.sub("\ufffd", text)
    return element
