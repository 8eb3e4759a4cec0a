"""A calibration as one HTML page that needs no other file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from pathlib import Path

from bandstand.formats.markup import decode
from bandstand.geometry.pose import Array
from bandstand.reality.calibration import figures
from bandstand.reality.calibration.metrics import Evidence
from bandstand.reality.calibration.result import Calibration, Estimate, Gap, digits_of, shown

_MOST_RUNS_DRAWN, _MOST_CORRELATED, _MOST_LINES = 3, 16, 400
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 62em; margin: 2em auto;
  padding: 0 1em; overflow-wrap: anywhere }
h1 { font-size: 1.6em } h2 { font-size: 1.2em; margin-top: 2em } h3 { font-size: 1em; margin: 1.5em 0 0 }
.verdict { font-size: 1.25em } .note { color: #666 } .wide { overflow-x: auto }
.warnings { background: #fff6e5; border-left: 4px solid #e08214; padding: .6em 1em .6em 2em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: .25em .7em; text-align: right; border-bottom: 1px solid #e4e4e4 }
th:first-child, td:first-child { text-align: left; padding-left: 0 }
figure { margin: .5em 0 } figure svg { width: 100%; height: auto }
pre { background: #f6f6f6; padding: .8em; white-space: pre-wrap; overflow-wrap: anywhere; font-size: 13px }
ins { background: #d9f2dc; text-decoration: none } del { background: #fde0dd; text-decoration: none }
"""


class _Markup(str):
    """A cell that is HTML already."""


def report(title: str, found: Calibration, sections: Iterable[str], original: Path | None = None) -> str:
    gap, which = (found.validation, "held-out") if found.validation else (found.fit, "fitted")
    change = f"from <b>{shown(gap.before, 3)}</b> to <b>{shown(gap.after, 3)}</b> {escape(gap.unit)}".strip()
    measure = "RMS error" if gap.outputs else "shortfall of the score"
    warnings = "".join(f"<li>{escape(each)}</li>" for each in found.warnings)
    findings = "".join(f"<li>{escape(str(each))}</li>" for each in found.findings)
    parts = [
        f"<h1>Calibration: {escape(title)}</h1>",
        f'<p class="verdict">The {measure} on the {which} runs went {change}.</p>',
        f'<ul class="warnings">{warnings}</ul>' if warnings else "",
        "<h2>Parameters</h2>",
        _parameters(found.parameters),
        '<p class="note">Each bar spans the bounds: the orange ring is the value before, and the blue mark the value '
        f"after, with its interval. Fitted by {escape(found.method)}.</p>",
        *sections,
        _changes(found.files, original),
        f"<h2>Findings</h2><ul>{findings}</ul>" if findings else "",
    ]
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
    head += f"<title>Calibration: {escape(title)}</title><style>{_STYLE}</style>"
    body = "\n".join(parts)
    return f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{body}\n</body></html>\n'


def runs_section(heading: str, gap: Gap, evidence: Evidence | None = None) -> str:
    parts = [f"<h2>{escape(heading)}</h2>"]
    if gap.outputs:
        columns = [f"{measure} {side}" for measure in ("RMS", "Mean", "Largest") for side in ("before", "after")]
        rows = [
            [
                name,
                each.unit,
                *(
                    shown(getattr(side, measure), 3)
                    for measure in ("rms", "mean", "largest")
                    for side in (each.before, each.after)
                ),
            ]
            for name, each in gap.outputs.items()
        ]
        parts.append(_table(["Error of", "Unit", *columns], rows))
    if len(gap.runs) > 12:
        parts.append(f"<figure>{figures.runs_figure(gap)}</figure>")
    elif len(gap.runs) > 1 or not gap.outputs:
        rows = [[name, shown(each["before"], 3), shown(each["after"], 3)] for name, each in gap.runs.items()]
        parts.append(f"<p></p>{_table(['Run', 'Before', 'After'], rows)}")
    ranked = sorted(gap.runs, key=lambda name: gap.runs[name]["after"])
    drawn = dict.fromkeys(gap.runs, "")
    if len(ranked) > _MOST_RUNS_DRAWN:
        drawn = {ranked[len(ranked) // 2]: " (the median run)", ranked[-1]: " (the worst run)"}
    for name, remark in drawn.items() if evidence else ():
        assert evidence
        run = evidence.runs[name]
        windows = f", in {len(run)} windows that each start from the log" if run[1:] else ""
        parts.append(
            f"<h3>{escape(name)}{remark}{windows}</h3><figure>{figures.run_figure(evidence.outputs, run)}</figure>"
        )
    return "\n".join(parts)


def correlation_section(names: Sequence[str], correlation: Array) -> str:
    def cell(value: float) -> _Markup:
        if value != value:
            return _Markup('<span style="background: #e08214">&nbsp;tied&nbsp;</span>')
        return _Markup(
            f'<span style="background: rgb(31 119 180 / {0.5 * value**2:.2f})">&nbsp;{value:.2f}&nbsp;</span>'
        )

    if not 1 < len(names) <= _MOST_CORRELATED:
        return ""
    rows = [
        [f"{row + 1}. {name}", *map(cell, correlation[row, :row].tolist()), *[""] * (len(names) - 1 - row)]
        for row, name in enumerate(names)
    ]
    note = '<p class="note">Near 1 or −1, the logs fix a blend of two parameters better than either.</p>'
    return f"<h2>Correlation of the estimates</h2>{_table(['', *map(str, range(1, len(names)))], rows)}{note}"


def search_section(names: Sequence[str], values: Array, scores: Array) -> str:
    return f"<h2>The candidates</h2><figure>{figures.search_figure(names, values, scores)}</figure>"


def _parameters(estimates: Mapping[str, Estimate]) -> str:
    rows = []
    for name, each in estimates.items():
        value, low, high = (shown(number, digits_of(each)) for number in (each.value, each.low, each.high))
        bounds = " to ".join(map(shown, each.bounds))
        rows.append(
            [name, each.unit, shown(each.before), _Markup(f"<b>{value}</b>"), f"{low} to {high}", bounds, _bar(each)]
        )
    return _table(["Parameter", "Unit", "Before", "After", "Interval", "Bounds", ""], rows)


def _bar(estimate: Estimate) -> _Markup:
    def across(value: float) -> float:
        least, most = estimate.bounds
        return round(6 + 128 * min(max((value - least) / (most - least), 0), 1), 1)

    low, value, high = map(across, (estimate.low, estimate.value, estimate.high))
    shapes = ['<path d="M6 8H134" stroke="#ccc" stroke-width="2"/>']
    if estimate.before is not None:
        ring = f'fill="#fff" stroke="{figures.BEFORE}" stroke-width="2"'
        shapes.append(f'<circle cx="{across(estimate.before)}" cy="8" r="4" {ring}/>')
    shapes.append(f'<path d="M{low} 8H{high}" stroke="{figures.AFTER}" stroke-width="8" opacity=".4"/>')
    shapes.append(f'<path d="M{value} 1V15" stroke="{figures.AFTER}" stroke-width="2"/>')
    return _Markup(f'<svg width="140" height="16" style="vertical-align: middle">{"".join(shapes)}</svg>')


def _changes(files: Mapping[str, Path], original: Path | None) -> str:
    parts = []
    if original and "model" in files:
        old, new = (decode(each.read_bytes()).splitlines() for each in (original, files["model"]))
        lines = list(changed_lines(old, new))
        marks = {"+": "<ins>{}</ins>", "-": "<del>{}</del>"}
        text = "\n".join(marks.get(line[:1], "{}").format(escape(line[:300])) for line in lines[:_MOST_LINES])
        parts.append(f"<h2>The changes in {escape(files['model'].name)}</h2><pre>{text}</pre>")
    if "overlay" in files:
        note = '<p class="note">It holds all that was fitted and set. Load it in place of the model.</p>'
        text = escape(files["overlay"].read_text(encoding="utf-8"))
        parts.append(f"<h2>The overlay, {escape(files['overlay'].name)}</h2>{note}<pre>{text}</pre>")
    return "\n".join(parts)


def changed_lines(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """Yield each run of changed lines. It ends at the nearest lines that agree.

    difflib looks for the longest match instead, and so takes a left wheel that has changed for the right one.
    """
    here = there = 0
    while here < len(old) or there < len(new):
        skips = ((gone, total - gone) for total in range(_MOST_LINES) for gone in range(total + 1))
        agreeing = (each for each in skips if _line(old, here + each[0]) == _line(new, there + each[1]))
        gone, added = next(agreeing, (len(old) - here, len(new) - there))
        if gone or added:
            yield f"line {here + 1}"
            yield from (f"-{line}" for line in old[here : here + gone])
            yield from (f"+{line}" for line in new[there : there + added])
        here, there = here + gone + 1, there + added + 1


def _line(lines: Sequence[str], index: int) -> str | None:
    return lines[index] if index < len(lines) else None


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        safe = (each if isinstance(each, _Markup) else escape(each) for each in cells)
        return "<tr>" + "".join(f"<{tag}>{each}</{tag}>" for each in safe) + "</tr>"

    return f'<div class="wide"><table>{line("th", columns)}{"".join(line("td", row) for row in rows)}</table></div>'
