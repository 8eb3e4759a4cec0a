"""A sweep's report: one HTML file that needs no network, and the same as JSON.

Its charts are HTML and SVG of a few lines, since importing Matplotlib takes as long as a short sweep.
"""

import json
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

from bandstand.experiments.sweeps import summary_text
from bandstand.experiments.sweeps.sensitivity import Influence
from bandstand.experiments.sweeps.summary import Summary
from bandstand.support.storage import replacing

REPORT, SUMMARY = "report.html", "summary.json"

_MOST_CHARTS, _MOST_ROWS = 6, 40
_COLORS = ("#1f6fb2", "#d9730d", "#2e8b57", "#b03060", "#6a5acd", "#8b6914", "#008b8b", "#555555")
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2128; background: white }
body { max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin: 2rem 0 0 } p { margin: .4rem 0 } .lead { font-size: 1.2rem } .note { color: #57606a }
table { border-collapse: collapse; margin: .6rem 0; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .25rem 1rem .25rem 0; border-top: 1px solid #d8dee4 }
.more td, figure td { border: 0; padding-top: 0 } code { font-size: .85rem; user-select: all; color: #57606a }
.charts { display: flex; flex-wrap: wrap; gap: .5rem 3rem } figure { margin: .6rem 0; font-size: .9rem }
figcaption { font-weight: 600 } svg { max-width: 100%; font-size: 12px }
.bar { position: relative; width: 14rem; height: 1.1rem; background: #eaeef2 } .lead + .bar { width: 100% }
.bar i { position: absolute; height: 100%; background: #7db4e0 }
.bar b { position: absolute; top: 30%; height: 40%; box-sizing: border-box; border: solid #1c2128; border-width: 0 2px;
  background: linear-gradient(#1c2128, #1c2128) center / 100% 2px no-repeat }
"""


def write_report(summary: Summary, folder: Path) -> None:
    with replacing(folder / SUMMARY) as scratch:
        scratch.write_text(json.dumps(summary.to_dict(), indent=1) + "\n", encoding="utf-8")
    with replacing(folder / REPORT) as scratch:
        scratch.write_text("\n".join(_page(summary)) + "\n", encoding="utf-8", errors="replace")


def _page(summary: Summary) -> Iterator[str]:
    title = f"Sweep of {escape(summary.scenario)}"
    yield f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title>'
    yield f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style>\n<h1>{title}</h1>'
    yield f'<p class="lead">{escape(summary_text.headline(summary))}</p>{_bar(summary.success_rate, summary.interval)}'
    yield "".join(f"<p>{escape(each)}.</p>" for each in summary_text.shortfalls(summary))
    yield '<p class="note"><a href="results.csv">results.csv</a> has a row for each trial.</p>'
    if summary.simulators:
        yield from _listing(summary_text.simulators(summary))
        yield _differences(summary)
    yield from _listing(summary_text.parameters(summary, only_those_that_matter=False))
    if charted := [each for each in summary.parameters if each.matters][:_MOST_CHARTS]:
        yield '<p class="note">The success rate at each value, with its 95% interval:</p>'
        yield f'<div class="charts">{"".join(map(_chart, charted))}</div>'
    yield from _listing(summary_text.worst(summary), [each.repeat for each in summary.worst])
    yield "</html>"


def _listing(listing: summary_text.Listing, commands: Sequence[str] = ()) -> Iterator[str]:
    yield f'<h2>{listing.title}</h2><p class="note">{escape(listing.note)}</p>'
    if not listing.rows:
        return
    yield f"<table><tr>{''.join(f'<th>{column}</th>' for column in listing.columns)}</tr>"
    for index, row in enumerate(listing.rows[:_MOST_ROWS]):
        yield f"<tr>{''.join(f'<td>{escape(text)}</td>' for text in row)}</tr>"
        if commands:
            code = f"<code>{escape(commands[index])}</code>"
            yield f'<tr class="more"><td></td><td colspan="{len(row) - 1}">{code}</td></tr>'
    yield "</table>"
    if len(listing.rows) > _MOST_ROWS:
        yield f'<p class="note">summary.json has {len(listing.rows) - _MOST_ROWS} more.</p>'


def _bar(rate: float, interval: tuple[float, float]) -> str:
    whisker = f'<b style="left: {interval[0]:.1%}; width: {interval[1] - interval[0]:.1%}"></b>'
    return f'<div class="bar"><i style="width: {rate:.1%}"></i>{whisker}</div>'


def _chart(influence: Influence) -> str:
    rows = (
        f"<tr><td>{escape(group.label)}</td><td>{_bar(group.passed / group.trials, group.interval)}</td>"
        f"<td>{group.passed:,}/{group.trials:,}</td></tr>"
        for group in influence.groups[:_MOST_ROWS]
    )
    return f"<figure><figcaption>{escape(influence.name)}</figcaption><table>{''.join(rows)}</table></figure>"


def _differences(summary: Summary) -> str:
    """Draw each simulator's distance from the first, over time."""
    drawn = [each for each in summary.simulators[1:] if each.difference_over_time][: len(_COLORS)]
    if not (top := max((max(each.difference_over_time) for each in drawn), default=0.0)):
        return ""
    left, width, bottom, height = 70, 520, 210, 200
    parts = []
    for share in (0, 0.25, 0.5, 0.75, 1):
        x, y = left + share * width, bottom - share * height
        parts.append(f'<path d="M{left} {y}h{width}" stroke="#d8dee4"/>')
        parts.append(f'<text x="{left - 6}" y="{y + 4}" text-anchor="end">{summary_text.length(share * top)}</text>')
        parts.append(f'<text x="{x}" y="{bottom + 18}" text-anchor="middle">{share * summary.duration:g} s</text>')
    for index, (each, color) in enumerate(zip(drawn, _COLORS, strict=False)):
        values, label = each.difference_over_time, escape(summary_text.values_text(each.settings))
        points = (
            f"{left + at / (len(values) - 1) * width:.1f},{bottom - value / top * height:.1f}"
            for at, value in enumerate(values)
        )
        parts.append(f'<polyline points="{" ".join(points)}" fill="none" stroke="{color}" stroke-width="2"/>')
        parts.append(f'<text x="{left + width + 16}" y="{20 + 20 * index}" fill="{color}">{label}</text>')
    caption = "Distance from the first simulator's trajectory, as a mean over trials"
    picture = f'<svg width="1000" viewBox="0 0 1000 235">{"".join(parts)}</svg>'
    return f"<figure><figcaption>{caption}</figcaption>{picture}</figure>"
