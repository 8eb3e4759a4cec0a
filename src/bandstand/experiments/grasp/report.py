"""Sums up grasp trials as plain data, and scores them against the real robot."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, Literal

import numpy as np

from bandstand.experiments.grasp.motion import predicted_turn
from bandstand.experiments.grasp.rig import GraspRig, GraspTrial
from bandstand.experiments.grasp.score import PUBLISHED, published_scores
from bandstand.experiments.grasp.spec import GraspSpec
from bandstand.support.errors import InputError, SimulationError, suggest


def summary(plan: GraspSpec, name: str, trials: Sequence[GraspTrial]) -> dict[str, Any]:
    """Sum up one experiment. Its means are over the trials that were carried out, dropped or not.

    A score needs every trial, since those that fail or leave the camera's sight are likely to be the worst.
    """
    experiment, box = plan.by_name[name], plan.object_spec
    done = [each for each in trials if not each.reason]
    drops = [{"trial": each.number, "after_s": each.dropped_after} for each in done if each.dropped_after is not None]
    true, tracked = [each.true for each in done], [each.tracked for each in done if each.tracked]
    result: dict[str, Any] = {
        "trials": len(trials),
        "dropped": len(drops),
        "failed": len(trials) - len(done),
        **_statistics(true),
        "slip_deg": max((each.slip[0] for each in done), default=None),
        "slip_mm": max((each.slip[1] for each in done), default=None),
        "force_n": experiment.force or plan.force,
        "predicted_turn_deg": None if box.file else predicted_turn(experiment, box.size),
        "tracked": None,
        "score": None,
        "drops": drops,
        "failures": [{"trial": t.number, "reason": t.reason, "message": t.message} for t in trials if t.reason],
    }
    if plan.tracking_spec:
        unseen = [{"trial": each.number, "message": each.message} for each in done if not each.tracked]
        result["tracked"] = {"trials": len(tracked), **_statistics(tracked), "out_of_sight": unseen}
    if true and len(done) == len(trials) and plan.follows_the_study(name):
        ours = published_scores(name, np.mean(true, axis=0), bool(drops))
        seen = published_scores(name, np.mean(tracked, axis=0), bool(drops)) if len(tracked) == len(done) else None
        result["score"] = {
            "true": {"as_mm": ours.as_mm, "as_metres": ours.as_metres},
            "tracked": seen and {"as_mm": seen.as_mm, "as_metres": seen.as_metres},
            "study": {"as_mm": ours.study_as_mm, "as_metres": ours.study_as_metres},
        }
        result["published"] = {key: list(row) for key, row in PUBLISHED[name]._asdict().items()}
    return result


def _statistics(motions: Sequence[tuple[float, ...]]) -> dict[str, list[float] | None]:
    """The spread is the sample's standard deviation, which one trial does not have."""
    mean = np.mean(motions, axis=0).tolist() if motions else None
    spread = np.std(motions, axis=0, ddof=1).tolist() if len(motions) > 1 else None
    return {
        "rotation_deg": mean and mean[:3],
        "displacement_mm": mean and mean[3:],
        "rotation_spread_deg": spread and spread[:3],
        "displacement_spread_mm": spread and spread[3:],
    }


def score_of(
    rig: GraspRig,
    parameters: Mapping[str, Any],
    *,
    experiments: Sequence[str] | None = None,
    trials: int = 1,
    reading: Literal["metres", "mm"] = "metres",
) -> float:
    """Return the mean score of the true motion with some named parameters changed: an objective, of which 1 is best.

    An experiment scores 0 if a trial drops the object, cannot be carried out or diverges. `reading` chooses
    between the two kinds of `Scores`.
    """
    scored = [name for name in rig.plan.by_name if rig.plan.follows_the_study(name)]
    for name in experiments or scored or rig.plan.by_name:
        if name not in scored:
            raise InputError(
                f"{name!r} is not one of the study's experiments, so it has no score. {suggest(name, scored)}"
            )

    def score(name: str) -> float:
        try:
            runs = [rig.trial(name, number, parameters) for number in range(trials)]
        except SimulationError:
            return 0.0
        result = summary(rig.plan, name, runs)
        return 0.0 if result["failed"] else float(result["score"]["true"][f"as_{reading}"])

    return fmean(map(score, experiments or scored))
