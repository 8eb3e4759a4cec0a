"""The page, style and tables of HTML reports. A report is one file, with no script and no need of a network."""

from collections.abc import Iterable, Sequence
from html import escape

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2128; background: #fff; max-width: 68rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.6em } h2 { font-size: 1.2em; margin: 2em 0 0 } h3 { font-size: 1em; margin: 1.5em 0 0 }
p { margin: .4rem 0 } .lead { font-size: 1.25em } .note { color: #57606a } .wide { overflow-x: auto }
table { border-collapse: collapse; margin: .6rem 0; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .25rem 1rem .25rem 0; border-top: 1px solid #d8dee4 }
.numbers { white-space: nowrap } .numbers :is(th, td):not(:first-child) { text-align: right }
.more td, figure td { border: 0; padding-top: 0 }
figure { margin: .6rem 0; font-size: .9rem } figcaption { font-weight: 600 }
figure svg { max-width: 100%; height: auto }
code { font-size: .85rem; user-select: all; color: #57606a }
pre { background: #f6f6f6; padding: .8em; white-space: pre-wrap; overflow-wrap: anywhere; font-size: 13px }
"""


class Html(str):
    """Text that is markup already. The functions here escape any other text that they are given."""

    __slots__ = ()


def element(tag: str, *contents: str, kind: str = "") -> Html:
    """Return an element that holds `contents`. `kind` is its class in the style sheet."""
    inside = "".join(each if isinstance(each, Html) else escape(each) for each in contents)
    opening = f'{tag} class="{kind}"' if kind else tag
    return Html(f"<{opening}>{inside}</{tag}>")


def note(*contents: str) -> Html:
    """Return a paragraph in grey."""
    return element("p", *contents, kind="note")


def bullets(items: Iterable[str], kind: str = "") -> Html:
    """Return a bulleted list, or nothing if there are no items."""
    listed = [element("li", each) for each in items]
    return element("ul", *listed, kind=kind) if listed else Html()


def table(
    columns: Sequence[str], rows: Iterable[Sequence[str]], *, numbers: bool = False, beneath: Sequence[str] = ()
) -> Html:
    """Return a table that scrolls sideways on a narrow screen.

    Args:
        columns: The headings. Without any, there is no row of headings.
        rows: The cells of each row.
        numbers: Set every column but the first to the right, and wrap none.
        beneath: For each row, what stands under it, across every column but the first.
    """
    lines = [element("tr", *(element("th", each) for each in columns))] if columns else []
    for index, row in enumerate(rows):
        lines.append(element("tr", *(element("td", each) for each in row)))
        if beneath:
            across = Html(f'<td></td><td colspan="{len(row) - 1}">')
            lines.append(element("tr", across, beneath[index], Html("</td>"), kind="more"))
    return element("div", element("table", *lines, kind="numbers" if numbers else ""), kind="wide")


def page(title: str, parts: Iterable[str], style: str = "") -> str:
    """Return a whole page, with `title` as its heading and `parts` beneath. `style` adds to the style sheet."""
    head = element(
        "head",
        Html('<meta charset="utf-8"><meta name="viewport" content="width=device-width">'),
        Html('<link rel="icon" href="data:,">'),  # or a browser would ask a server for one
        element("title", title),
        element("style", Html(_STYLE + style)),
    )
    body = element("body", element("h1", title), *(piece for part in parts for piece in ("\n", part)))
    # A file's name that is not UTF-8 reaches Python with lone surrogates, which cannot be saved.
    return f'<!doctype html>\n<html lang="en">{head}{body}</html>\n'.encode(errors="replace").decode()
