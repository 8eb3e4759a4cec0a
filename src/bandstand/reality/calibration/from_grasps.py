"""Calibrates against grasp experiments, by their score against the published real ones."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import inf
from statistics import fmean
from typing import Any

import numpy as np
import yaml

from bandstand.experiments.grasp.report import score_of
from bandstand.experiments.grasp.rig import GraspRig
from bandstand.experiments.grasp.spec import GraspSpec, read_grasp_spec
from bandstand.experiments.running import Pool
from bandstand.formats.documents import Entry
from bandstand.geometry.pose import Array
from bandstand.reality.calibration import metrics
from bandstand.reality.calibration.job import CalibrationJob
from bandstand.reality.calibration.model import ParameterSelection, select_parameters
from bandstand.reality.calibration.optimisation import evolved
from bandstand.reality.calibration.result import Calibration, Gap
from bandstand.reality.calibration.spec import CalibrationSpec, bounds_of
from bandstand.reality.calibration.unknowns import Unknown, values_at
from bandstand.support.errors import InputError, suggest
from bandstand.support.phrases import in_words

BUNDLED = "bundled"
VALUES = "parameters.yaml"
_AS_WELL = 0.005
"""Candidates whose scores are within this of the best are taken to do as well."""


def calibrate_to_grasps(job: CalibrationJob) -> Calibration:
    """Search for the values with the best score, validate them, and write the results."""
    spec = job.spec
    file = None if spec.grasp == BUNDLED else spec.path_of(spec.grasp or "")
    plan = read_grasp_spec(file, spec.run_code)
    fitted, held_out = _experiments(plan, spec.fit), _experiments(plan, spec.validate)
    for entry in spec.validate:
        if entry.value in fitted:
            raise entry.error(f"{entry.value!r} is used for both fitting and validation. Hold out another experiment.")
    rig = GraspRig(plan, tracked=False)
    with rig.sim:
        selection, findings = _selection(spec, rig), tuple(rig.findings)
        checkpoint = job.checkpoint([file.read_bytes() if file else b""], rig.sim, filter(None, [file]), [VALUES])
    unknowns, method, count = selection.unknowns, spec.method or "differential-evolution", 0

    work = partial(_score, trials=spec.trials, reading=spec.reading)
    with Pool(
        work, plan, setup=partial(GraspRig, tracked=False), workers=0 if job.workers == 1 else job.workers
    ) as pool:

        def shortfalls(candidates: Sequence[dict[str, float]], names: list[str]) -> list[list[float]]:
            nonlocal count
            outcomes = pool.map((selection.of_model(values), name) for values in candidates for name in names)
            count += len(candidates)
            job.progress.advance(len(candidates))
            found = [inf if each.failure else 1 - each.value for each in outcomes]
            return [found[first : first + len(names)] for first in range(0, len(found), len(names))]

        def costs(candidates: Sequence[Array]) -> list[float]:
            return [fmean(each) for each in shortfalls([values_at(unknowns, each) for each in candidates], fitted)]

        def gap(names: list[str]) -> Gap:
            before, after = shortfalls([{}, values], names)
            runs = {name: {"before": one, "after": two} for name, one, two in zip(names, before, after, strict=True)}
            return Gap(fmean(before), fmean(after), "", runs=runs)

        job.progress.update(label=f"Searching by {method}")
        tried = evolved(spec, np.array([each.first_place for each in unknowns]), costs, checkpoint, method)
        least, best = tried[0]
        if least >= 1:
            raise InputError("with every candidate, the grasps failed or dropped the object.", spec.where("parameters"))
        alike = np.array([places for cost, places in tried if cost <= least + _AS_WELL])
        estimates = metrics.estimates(unknowns, best, alike.min(axis=0), alike.max(axis=0))
        values = {name: each.value for name, each in estimates.items()}
        job.progress.update(label="Validating")
        fit, validation = gap(fitted), gap(held_out) if held_out else None

    failures = list(metrics.failures(fit, validation, _AS_WELL))
    if lost := [
        name for each in filter(None, (fit, validation)) for name, run in each.runs.items() if run["after"] == 1
    ]:
        failures.append(f"with the fitted values, the grasp fails or drops the object in {in_words(lost)}.")
    text = _values_text({**plan.parameters, **selection.of_model(values)})
    warnings = [
        *failures,
        f"a score has no noise to give confidence intervals. Each range here spans the candidates that scored within "
        f"{_AS_WELL:g} of the best.",
        *(
            f"the score hardly depends on {each.name}, so it is poorly determined."
            for each, span in zip(unknowns, np.ptp(alike, axis=0), strict=True)
            if span > 0.5
        ),
        *metrics.on_bounds(unknowns, best),
        *metrics.verdict(validation),
    ]
    found = Calibration(
        parameters=estimates,
        fit=fit,
        validation=validation,
        warnings=tuple(warnings),
        method=method,
        evaluations=count,
        failures=tuple(failures),
        files={} if failures else {"parameters": checkpoint.write(VALUES, text)},
        findings=findings,
    )

    def page(found: Calibration) -> str:
        from bandstand.reality.calibration import report

        candidates = np.array([list(values_at(unknowns, places).values()) for _, places in tried])
        sections = [report.runs_section("Held-out experiments: one less the score", validation)] if validation else []
        sections += [report.runs_section("Fitted experiments: one less the score", fit)]
        sections += [report.search_section(list(estimates), candidates, 1 - np.array([cost for cost, _ in tried]))]
        return report.report(file.name if file else "the bundled grasps", found, sections)

    return job.finish(
        checkpoint, found, {name: each for name, each in estimates.items() if name != GraspRig.FORCE}, page
    )


def _score(rig: GraspRig, item: tuple[Mapping[str, Any], str], **options: Any) -> float:
    return score_of(rig, item[0], experiments=[item[1]], **options)


def _experiments(plan: GraspSpec, entries: Sequence[Entry]) -> list[str]:
    for entry in entries:
        if not isinstance(entry.value, str) or entry.value not in plan.by_name:
            raise entry.error(f"there is no experiment {entry.shown()}. {suggest(str(entry.value), plan.by_name)}")
        if not plan.follows_the_study(entry.value):
            raise entry.error(
                f"{entry.value!r} is not as the study did it, so there are no real figures to score it by."
            )
    return list(dict.fromkeys(entry.value for entry in entries))


def _selection(spec: CalibrationSpec, rig: GraspRig) -> ParameterSelection:
    """The grip's force is no parameter of the simulation, so it is taken apart from those."""
    known = {name: entry for name, entry in spec.known.items() if name != GraspRig.FORCE}
    selection = select_parameters(replace(spec, known=known), rig.sim, but=[GraspRig.FORCE])
    unknowns = [replace(each, given=rig.plan.parameters.get(each.name, each.given)) for each in selection.unknowns]
    if entry := spec.parameters.get(GraspRig.FORCE):
        bounds = bounds_of(GraspRig.FORCE, entry)
        if bounds.bounds[0] <= 0:
            raise entry.error("the grip's force must be above 0 N.")
        force = Unknown(GraspRig.FORCE, *bounds.bounds, given=rig.plan.force, start=bounds.start, unit="N")
        unknowns.insert(list(spec.parameters).index(GraspRig.FORCE), force)
    return replace(
        selection, unknowns=tuple(unknowns), known={name: entry.plain() for name, entry in spec.known.items()}
    )


def _values_text(values: Mapping[str, Any]) -> str:
    plain = Entry.of({"version": 1, "parameters": values}).plain()
    return "# Give a grasp file these parameters.\n" + yaml.safe_dump(plain, sort_keys=False, allow_unicode=True)
