"""Writes a sweep's report: one HTML file that needs no network, and the same as JSON.

Its charts are HTML and SVG of a few lines, since importing Matplotlib takes as long as a short sweep.
"""

from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

from bandstand.experiments.sweeps import summary_text
from bandstand.experiments.sweeps.sensitivity import Influence
from bandstand.experiments.sweeps.summary import Summary, Worst
from bandstand.support.html_report import Html, element, note, page, table
from bandstand.support.json_text import to_json
from bandstand.support.storage import replacing, together

REPORT, SUMMARY = "report.html", "summary.json"

_MOST_CHARTS, _MOST_ROWS = 6, 40
_COLORS = ("#1f6fb2", "#d9730d", "#2e8b57", "#b03060", "#6a5acd", "#8b6914", "#008b8b", "#555555")
_STYLE = """
.charts { display: flex; flex-wrap: wrap; gap: .5rem 3rem } svg { font-size: 12px }
.bar { position: relative; width: 14rem; height: 1.1rem; background: #eaeef2 } .lead + .bar { width: 100% }
.bar i { position: absolute; height: 100%; background: #7db4e0 }
.bar b { position: absolute; top: 30%; height: 40%; box-sizing: border-box; border: solid #1c2128; border-width: 0 2px;
  background: linear-gradient(#1c2128, #1c2128) center / 100% 2px no-repeat }
"""


@together()
def write_report(summary: Summary, folder: Path) -> None:
    """Write `SUMMARY` and `REPORT` in a folder."""
    with replacing(folder / SUMMARY) as scratch:
        scratch.write_text(to_json(summary.to_dict(), indent=1), encoding="utf-8")
    with replacing(folder / REPORT) as scratch:
        scratch.write_text(page(f"Sweep of {summary.scenario}", _parts(summary), _STYLE), encoding="utf-8")


def _parts(summary: Summary) -> Iterator[Html]:
    yield element("p", summary_text.headline(summary), kind="lead")
    yield _bar(summary.success_rate, summary.interval)
    yield from (element("p", f"{each}.") for each in summary_text.shortfalls(summary))
    yield from (element("p", each) for each in summary_text.about_nodes(summary))
    yield note(Html('<a href="results.csv">results.csv</a>'), " has a row for each trial.")
    if summary.simulators:
        yield from _listing(summary_text.simulators(summary))
        yield _differences(summary)
    yield from _listing(summary_text.parameters(summary, only_those_that_matter=False))
    if charted := [each for each in summary.parameters if each.matters][:_MOST_CHARTS]:
        yield note("The success rate at each value, with its 95% interval:")
        yield element("div", *map(_chart, charted), kind="charts")
    yield from _listing(summary_text.worst(summary), list(map(_ways_to_see, summary.worst)))


def _ways_to_see(trial: Worst) -> Html:
    link = f' <a href="{escape(trial.replay)}">replay</a>' if trial.replay else ""
    return Html(element("code", trial.repeat) + link)


def _listing(listing: summary_text.Listing, beneath: Sequence[Html] = ()) -> Iterator[Html]:
    yield element("h2", listing.title)
    yield note(listing.note)
    if listing.rows:
        yield table(listing.columns, listing.rows[:_MOST_ROWS], beneath=beneath)
    if len(listing.rows) > _MOST_ROWS:
        yield note(f"summary.json has {len(listing.rows) - _MOST_ROWS} more.")


def _bar(rate: float, interval: tuple[float, float]) -> Html:
    whisker = f'<b style="left: {interval[0]:.1%}; width: {interval[1] - interval[0]:.1%}"></b>'
    return Html(f'<div class="bar"><i style="width: {rate:.1%}"></i>{whisker}</div>')


def _chart(influence: Influence) -> Html:
    rows = (
        (group.label, _bar(group.passed / group.trials, group.interval), f"{group.passed:,}/{group.trials:,}")
        for group in influence.groups[:_MOST_ROWS]
    )
    return element("figure", element("figcaption", influence.name), table((), rows))


def _differences(summary: Summary) -> Html:
    """Draw each simulator's distance from the first, over time."""
    drawn = [each for each in summary.simulators[1:] if each.difference_over_time][: len(_COLORS)]
    if not (top := max((max(each.difference_over_time) for each in drawn), default=0.0)):
        return Html()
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
    return element("figure", element("figcaption", caption), Html(picture))
