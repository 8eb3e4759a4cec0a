"""The tables by which a notebook shows results. Users' names and messages stay text in them."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real

from bandstand.support.html_report import Html, element, note, table

_MOST_ROWS = 40


def cell_output(title: str, *parts: str) -> str:
    """Return what a notebook shows for an object. It takes the notebook's style, and dollar signs start no formula."""
    shown = element("div", element("p", element("b", title)), *parts, kind="tex2jax_ignore mathjax_ignore")
    # A formula cannot reach across elements, so this holds in front ends that heed neither class.
    return shown.replace("$", "<span>$</span>").encode(errors="replace").decode()


def short_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Html:
    """Return a table of the first rows, with a note of how many more there are, or nothing if there are none."""
    listed = list(rows)
    if not listed:
        return Html()
    rest = [note(f"and {len(listed) - _MOST_ROWS:,} more")] if len(listed) > _MOST_ROWS else []
    return element("div", table(columns, ([_cell(each) for each in row] for row in listed[:_MOST_ROWS])), *rest)


def record_table(heading: str, records: Mapping[str, object], attributes: str) -> Html:
    """Return a row for each record, with its name under `heading` and the attributes that a text lists."""
    names = attributes.split()
    rows = ((name, *(getattr(record, each) for each in names)) for name, record in records.items())
    return short_table((heading, *names), rows)


def _cell(value: object) -> str:
    if isinstance(value, Real) and not isinstance(value, int):
        return f"{float(value):z.5g}"
    return "" if value is None else str(value)
