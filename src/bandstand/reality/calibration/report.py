"""Writes a calibration's report, as one HTML page that needs no other file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from bandstand.geometry.pose import Array
from bandstand.reality.calibration import figures
from bandstand.reality.calibration.metrics import Evidence
from bandstand.reality.calibration.result import Calibration, Estimate, Gap, digits_of, shown
from bandstand.support.html_report import Html, bullets, element, note, page, table
from bandstand.support.storage import staged
from bandstand.support.text import decode

_MOST_RUNS_DRAWN, _MOST_CORRELATED, _MOST_LINES = 3, 16, 400
_STYLE = """
.warnings { background: #fff6e5; border-left: 4px solid #e08214; padding: .6em 1em .6em 2em }
figure svg { width: 100% }
ins { background: #d9f2dc; text-decoration: none } del { background: #fde0dd; text-decoration: none }
"""


def report(title: str, found: Calibration, sections: Iterable[Html], original: Path | None = None) -> str:
    """Return the page, with `sections` after the parameters. With the `original` model, it shows what changed there."""
    gap, which = (found.validation, "held-out") if found.validation else (found.fit, "fitted")
    before, after = (element("b", shown(each, 3)) for each in (gap.before, gap.after))
    measure = "RMS error" if gap.outputs else "shortfall of the score"
    verdict = (f"The {measure} on the {which} runs went from ", before, " to ", after, f" {gap.unit}".rstrip(), ".")
    parts = [
        element("p", *verdict, kind="lead"),
        bullets(found.warnings, "warnings"),
        element("h2", "Parameters"),
        _parameters(found.parameters),
        note(
            "Each bar spans the bounds: the orange ring is the value before, and the blue mark the value after, with "
            f"its interval. Fitted by {found.method}."
        ),
        *sections,
        *_changes(found.files, original),
        *([element("h2", "Findings"), bullets(map(str, found.findings))] if found.findings else []),
    ]
    return page(f"Calibration: {title}", parts, _STYLE)


def runs_section(heading: str, gap: Gap, evidence: Evidence | None = None) -> Html:
    """Return the errors of the fitted or the held-out runs and, with `evidence`, plots of the runs that matter."""
    parts = [element("h2", heading)]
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
        parts.append(table(["Error of", "Unit", *columns], rows, numbers=True))
    if len(gap.runs) > 12:
        parts.append(element("figure", Html(figures.runs_figure(gap))))
    elif len(gap.runs) > 1 or not gap.outputs:
        rows = [[name, shown(each["before"], 3), shown(each["after"], 3)] for name, each in gap.runs.items()]
        parts.append(table(["Run", "Before", "After"], rows, numbers=True))
    ranked = sorted(gap.runs, key=lambda name: gap.runs[name]["after"])
    drawn = dict.fromkeys(gap.runs, "")
    if len(ranked) > _MOST_RUNS_DRAWN:
        drawn = {ranked[len(ranked) // 2]: " (the median run)", ranked[-1]: " (the worst run)"}
    for name, remark in drawn.items() if evidence else ():
        assert evidence
        run = evidence.runs[name]
        windows = f", in {len(run)} windows that each start from the log" if run[1:] else ""
        parts.append(element("h3", name, remark, windows))
        parts.append(element("figure", Html(figures.run_figure(evidence.outputs, run))))
    return element("section", *parts)


def correlation_section(names: Sequence[str], correlation: Array) -> Html:
    """Return the correlations between estimates as a table, or nothing if they are too few or too many."""

    def cell(value: float) -> Html:
        if value != value:
            return Html('<span style="background: #e08214">&nbsp;tied&nbsp;</span>')
        return Html(f'<span style="background: rgb(31 119 180 / {0.5 * value**2:.2f})">&nbsp;{value:.2f}&nbsp;</span>')

    if not 1 < len(names) <= _MOST_CORRELATED:
        return Html()
    rows = [
        [f"{row + 1}. {name}", *map(cell, correlation[row, :row].tolist()), *[""] * (len(names) - 1 - row)]
        for row, name in enumerate(names)
    ]
    return element(
        "section",
        element("h2", "Correlation of the estimates"),
        table(["", *map(str, range(1, len(names)))], rows, numbers=True),
        note("Near 1 or −1, the logs fix a blend of two parameters better than either."),
    )


def search_section(names: Sequence[str], values: Array, scores: Array) -> Html:
    """Return plots of each candidate's score against its values, which are a row of `values`."""
    figure = element("figure", Html(figures.search_figure(names, values, scores)))
    return element("section", element("h2", "The candidates"), figure)


def _parameters(estimates: Mapping[str, Estimate]) -> Html:
    rows = []
    for name, each in estimates.items():
        value, low, high = (shown(number, digits_of(each)) for number in (each.value, each.low, each.high))
        bounds = " to ".join(map(shown, each.bounds))
        rows.append([name, each.unit, shown(each.before), element("b", value), f"{low} to {high}", bounds, _bar(each)])
    return table(["Parameter", "Unit", "Before", "After", "Interval", "Bounds", ""], rows, numbers=True)


def _bar(estimate: Estimate) -> Html:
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
    return Html(f'<svg width="140" height="16" style="vertical-align: middle">{"".join(shapes)}</svg>')


def _changes(files: Mapping[str, Path], original: Path | None) -> Iterator[Html]:
    if original and "model" in files:
        old, new = (decode(each.read_bytes()).splitlines() for each in (original, staged(files["model"])))
        tags = {"+": "ins", "-": "del"}
        lines = (element(tags.get(line[:1], "span"), line[:300]) for line in changed_lines(old, new))
        yield element("h2", f"The changes in {files['model'].name}")
        yield element("pre", Html("\n".join(islice(lines, _MOST_LINES))))
    if "overlay" in files:
        yield element("h2", f"The overlay, {files['overlay'].name}")
        yield note("It holds all that was fitted and set. Load it in place of the model.")
        yield element("pre", staged(files["overlay"]).read_text(encoding="utf-8"))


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
