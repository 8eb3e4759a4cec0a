"""The fragments of HTML in the viewer's panels. Text from files is always escaped, and nothing is Markdown."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import PurePath

from bandstand.support.errors import Finding

STYLE = """<style>
.bs {font-size: 12px; line-height: 1.5; padding: 2px 12px 8px; overflow-wrap: anywhere}
.bs table {width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums}
.bs td {vertical-align: top; padding: 1px 0}
.bs td:first-child {opacity: .65; width: 38%; padding-right: 8px}
.bs small {opacity: .65; font-size: 11px}
.bs p {margin: 0 0 8px}
.bs-clock {display: flex; justify-content: space-between; align-items: baseline; padding-top: 6px}
.bs-clock b {font-size: 22px; font-weight: 600; font-variant-numeric: tabular-nums}
.bs-tree {max-height: 30vh; overflow-y: auto; white-space: nowrap}
.bs-tree details > :not(summary) {margin-left: 14px}
.bs-tree div {padding-left: 12px}
.bs-tree [data-name] {cursor: pointer; padding: 1px 4px; border-radius: 3px}
.bs-tree [data-name]:hover {background: #1f6fb233}
</style>"""


def block(inside: str, kind: str = "") -> str:
    """Wrap HTML, which must be escaped already, in the page's style. `kind` is a further CSS class."""
    return f'<div class="bs {kind}">{inside}</div>'


def note(text: str) -> str:
    """Return text as a line of small print."""
    return block(f"<small>{escape(text)}</small>")


def table(rows: Iterable[tuple[str, str]]) -> str:
    """Return pairs of a label and a value as a table."""
    cells = "".join(f"<tr><td>{escape(label)}</td><td>{escape(value)}</td></tr>" for label, value in rows)
    return block(f"<table>{cells}</table>")


def numbers(values: Iterable[float], unit: str = "", places: int = 3) -> str:
    """Return numbers as plain text, with commas between them and their unit after them."""
    return f"{', '.join(f'{value:z.{places}f}' for value in values)} {unit}".strip()


def ending(topic: str, among: Iterable[str]) -> str:
    """Return enough of a topic's name to tell it from others, for a label. Gazebo's own are very long."""
    parts, others = topic.split("/"), [each.split("/") for each in among if each != topic]
    shown = next((n for n in range(2, len(parts)) if all(each[-n:] != parts[-n:] for each in others)), len(parts))
    return "/".join(parts[-shown:] if shown <= 3 else [parts[-shown], "…", *parts[-2:]])


def clock(seconds: float, remark: str) -> str:
    """Return the large readout of simulated time, with a remark beside it."""
    return block(f'<b id="bs-time">{seconds:.3f} s</b><span id="bs-pace">{escape(remark)}</span>', "bs-clock")


def findings(found: Sequence[Finding], most: int = 300) -> str:
    """Return a list of the first `most` findings, each with its kind, file and line."""
    if not found:
        return note("The files get all that they ask for.")
    entries = []
    for each in found[:most]:
        place = PurePath(each.file).name + (f":{each.line}" if each.line else "")
        heading = f'<b>{escape(each.kind)}</b> <small title="{escape(each.file)}">{escape(place)}</small>'
        entries.append(f"<p>{heading}<br>{escape(each.message)}</p>")
    more = f"<small>And {len(found) - most} more, which bandstand check lists.</small>" if len(found) > most else ""
    return block("".join(entries) + more)
