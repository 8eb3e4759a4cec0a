"""``bandstand check``: prints a file's contents, topics and findings, as a tree or as JSON."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rich.text import Text

from bandstand.cli import output
from bandstand.cli.options import File, Flag, Json, ReadingOptions
from bandstand.support.errors import Finding, Findings, InputError, that_matter
from bandstand.support.finding_lines import folded, left_out
from bandstand.support.phrases import counted

if TYPE_CHECKING:
    from bandstand.tools.check.checker import Report
    from bandstand.tools.check.contents import TreeEntry

JSON_VERSION = 1

_STATUS_STYLES = {"runs": "green", "not needed": "dim", "does not run": "red"}
_DEEPEST_INDENT = 40


def check(
    file: File,
    /,
    *,
    strict: Flag = False,
    full: Flag = False,
    run_code: Flag = False,
    json: Json = False,
    reading: ReadingOptions | None = None,
) -> int:
    """Show what is in a file, what will run, and its findings.

    Args:
        strict: Exit with status 1 if there is any finding to show.
        full: Give each finding its own line, even for what Gazebo ignores too, and show the links of simple models.
        run_code: Say that you would allow the code that the file names, so that it is no finding. It does not run here.
    """
    from bandstand.formats.options import ReaderOptions
    from bandstand.formats.reading import read
    from bandstand.tools.check.checker import examine, in_order

    findings, options = Findings(), ReaderOptions.from_keywords(**(reading or ReadingOptions()).keywords())
    try:
        report = examine(read(file, findings, options), findings, run_code or None)
    except InputError as error:
        if json:
            output.print_json(_data(None, in_order(findings), error))
        else:
            _print_findings(in_order(findings), full=full)
        raise
    if json:
        output.print_json(_data(report, in_order(findings), None))
    else:
        _print_report(report, in_order(findings), full=full)
    return int(strict and len(findings if full else that_matter(findings)) > 0)


def _data(report: "Report | None", findings: Sequence[Finding], error: InputError | None) -> dict[str, Any]:
    entries = list(report.contents.walk()) if report else []
    holders = {id(child): index for index, entry in enumerate(entries) for child in entry.children}
    return {
        "version": JSON_VERSION,
        "error": error and {**error.source._asdict(), "message": error.message},
        "findings": list(map(asdict, findings)),
        "contents": [
            {"kind": one.kind, "name": one.name, "under": holders.get(id(one)), **one.source._asdict(), **one.facts}
            for one in entries
        ],
        "topics": [
            {
                "name": name,
                "type": topic.type and topic.type.__name__,
                "publishers": topic.publishers,
                "subscribers": topic.subscribers,
                "rate": topic.rate,
            }
            for name, topic in (report.topics.items() if report else ())
        ],
    }


def _print_report(report: "Report", findings: Sequence[Finding], *, full: bool) -> None:
    output.results.print(Text("\n").join(_tree_lines(report.contents, full=full)))
    if report.topics:
        output.results.print()
        rows = (
            (
                name,
                topic.type.__name__ if topic.type else "",
                "out" if topic.publishers else "in",
                f"{topic.rate:g}" if topic.rate else "",
            )
            for name, topic in report.topics.items()
        )
        output.table(("Topic", "Type", "Direction", "Hz"), rows, numbers_from=3)
    output.results.print()
    _print_findings(findings, full=full)
    shown = findings if full else that_matter(findings)
    kinds = ", ".join(f"{count} {kind}" for kind, count in sorted(Counter(each.kind for each in shown).items()))
    output.results.print(f"{counted(len(shown), 'finding')}: {kinds}." if shown else "No findings.", style="bold")
    if rest := left_out(0, len(findings) - len(shown)):
        output.results.print(rest, style="dim")


def _print_findings(findings: Sequence[Finding], *, full: bool) -> None:
    for finding in findings if full else folded(that_matter(findings)):
        output.results.print(output.finding_text(finding))


def _tree_lines(root: "TreeEntry", *, full: bool) -> Iterator[Text]:
    """A joint shares its line with the link that it moves."""
    middle, last, through = (
        ("├─ ", "└─ ", "│  ") if output.results.encoding.startswith("utf") else ("+- ", "`- ", "|  ")
    )
    waiting = [(root, "", "")]
    while waiting:
        entry, lead, indent = waiting.pop()
        line, children = Text.assemble((lead, "dim"), _label(entry)), list(entry.children)
        if entry.kind == "joint" and children and children[-1].kind == "link":
            link = children.pop()
            line += Text.assemble((" -> ", "dim"), _label(link))
            children += link.children
        elif entry.kind == "joint":
            line.append(f" from {entry.facts['parent']} to {entry.facts['child']}")
        elif entry.kind == "model" and entry is not root and not full and _is_simple(entry):
            line.append(f", {counted(sum(each.kind == 'link' for each in entry.walk()), 'link')}")
            children = []
        yield line
        indent = indent[: 3 * _DEEPEST_INDENT]
        for index, child in reversed(list(enumerate(children, 1))):
            ends = index == len(children)
            waiting.append((child, indent + (last if ends else middle), indent + ("   " if ends else through)))


def _is_simple(model: "TreeEntry") -> bool:
    return all(entry.kind in ("link", "model") for entry in model.walk())


def _label(entry: "TreeEntry") -> Text:
    label = Text.assemble((f"{entry.kind} ", "dim"), (entry.name, "bold"))
    if details := ", ".join(_details(entry.facts)):
        label.append(f" ({details})")
    if status := str(entry.facts.get("status", "")):
        label.append(f" {status}", _STATUS_STYLES.get(status, ""))
    return label


def _details(facts: Mapping[str, Any]) -> Iterator[str]:
    yield from (facts[key] for key in ("type", "filename") if key in facts)
    if facts.get("static"):
        yield "static"
    if facts.get("step"):
        yield f"steps of {facts['step'] * 1000:g} ms"
    if facts.get("mass"):
        yield f"{facts['mass']:.4g} kg"
    if facts.get("lower") is not None and facts.get("upper") is not None:
        yield f"{facts['lower']:.4g} to {facts['upper']:.4g}"
    if facts.get("mimic"):
        yield f"mimics {facts['mimic']}"
    shapes = Counter(facts.get("collisions", ()))
    yield from (shape if count == 1 else f"{count} × {shape}" for shape, count in shapes.items())
