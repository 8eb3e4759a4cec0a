"""Runs MJCF models in bandstand and in plain MuJoCo under the same controls, and prints how far their joints part.

    python benchmarks/menagerie.py FOLDER [--steps 1000] [--only PATTERN]

FOLDER is a copy of MuJoCo Menagerie, or any other folder. Its ``scene*.xml`` files are run, or with --only those whose
paths match. Each starts in its first keyframe, if it has one, and each control swings about its start. A model passes
if every joint stays within 0.001 rad or m, or within the gap that MuJoCo itself opens after one of eight nudges of
1e-9. It must not pass 0.001 sooner than MuJoCo does from itself, so that chaos later on excuses no error before it.
"""

import argparse
import sys
import time
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import mujoco
import numpy as np

import bandstand

BOUND, NUDGE = 1e-3, 1e-9
NUDGES = 8
"""The most directions that are tried. Where a motion is chaotic, their gaps differ a thousandfold."""
HOLD = 10
"""Steps for which each control is held."""
SWING = 0.15
"""Of each control, as a share of its range."""


class Outcome(NamedTuple):
    """The greatest gap between joints, that after the nudge, the furthest that one moved, and the ratio of times."""

    gap: float
    nudged: float
    travel: float
    slowness: float
    too_soon: bool
    """Whether the gap passes `BOUND` before that of any nudge has."""

    @property
    def passes(self) -> bool:
        return self.gap <= max(BOUND, self.nudged) and not self.too_soon


def controls(model: Any, start: Any, steps: int) -> Any:
    """Return a row of controls for each `HOLD` steps: sines of seeded frequencies, within the ranges."""
    random, (lower, upper) = np.random.default_rng(0), model.actuator_ctrlrange.T
    reach = SWING * np.where(upper > lower, upper - lower, 2.0)
    phases = np.outer(np.arange(steps // HOLD) * HOLD / steps, random.uniform(-4 * np.pi, 4 * np.pi, model.nu))
    return start + reach * np.sin(phases)


def in_mujoco(model: Any, data: Any, rows: Any) -> tuple[Any, float]:
    """Return ``qpos`` after each row of controls, and the processor time of the steps."""
    positions, spent = [], 0.0
    for row in rows:
        data.ctrl, began = row, time.process_time()
        mujoco.mj_step(model, data, HOLD)
        spent += time.process_time() - began
        positions.append(data.qpos.copy())
    return np.array(positions), spent


def in_bandstand(path: Path, model: Any, rows: Any) -> tuple[Any, float]:
    """Do the same through bandstand's own interface. Ball joints are not read."""
    with bandstand.load(path, ground=False, any_path=True) as sim:
        sim.step()  # which loads the kernels, and is not timed
        sim.reset()
        if sim.keyframes:
            sim.set_keyframe(sim.keyframes[0])
        readers, positions, spent = _readers(sim), np.full((len(rows), model.nq), np.nan), 0.0
        for row, into in zip(rows, positions, strict=True):
            sim.ctrl, began = row, time.process_time()
            sim.step(HOLD)
            spent += time.process_time() - began
            for joint, read in readers.items():
                values = np.atleast_1d(read())
                into[model.jnt_qposadr[joint] :][: len(values)] = values
    return positions, spent


def _readers(sim: Any) -> dict[int, Any]:
    """Return a function that reads each of MuJoCo's joints, by its number."""
    readers = {}
    for robot in sim.models.values():
        for element in (each for record in robot.description.mjcf for each in record.elements if each.kind == "joint"):
            if not element.part:
                readers[element.order] = partial(_pose_of, robot.link(element.link))
            elif robot.joint(element.part).type != "ball":
                readers[element.order] = partial(attrgetter("position"), robot.joint(element.part))
    return readers


def _pose_of(link: Any) -> tuple[float, ...]:
    return (*link.pose.xyz, *link.pose.wxyz)


def gaps(model: Any, theirs: Any, other: Any) -> Any:
    """Return the greatest gap of any joint but a ball in each row of ``qpos``. That of a missing one is infinite."""
    apart = np.nan_to_num(np.abs(other - theirs), nan=np.inf)
    for start, kind in zip(model.jnt_qposadr, model.jnt_type, strict=True):
        if kind == mujoco.mjtJoint.mjJNT_BALL:
            apart[:, start : start + 4] = 0
        elif kind == mujoco.mjtJoint.mjJNT_FREE:  # q and -q are one turn, and a small angle is twice their distance
            turn = slice(start + 3, start + 7)
            distances = [np.linalg.norm(other[:, turn] - sign * theirs[:, turn], axis=1) for sign in (1, -1)]
            apart[:, turn] = np.nan_to_num(2 * np.minimum(*distances), nan=np.inf)[:, None]
    return apart.max(axis=1, initial=0)


def _parting(each_gap: Any) -> int:
    """Return the first row in which a gap is beyond the bound, or else the number of rows."""
    return int(np.argmax(np.append(each_gap > BOUND, True)))


def compare(path: Path, model: Any, steps: int) -> Outcome:
    """Run one file in both, and again in MuJoCo with each position nudged, until a nudge explains the gap."""

    def started() -> Any:
        data = mujoco.MjData(model)
        if model.nkey:
            mujoco.mj_resetDataKeyframe(model, data, 0)
        return data

    rows = controls(model, started().ctrl, steps)
    (theirs, their_time), (ours, our_time) = in_mujoco(model, started(), rows), in_bandstand(path, model, rows)
    own, travel = gaps(model, theirs, ours), gaps(model, theirs, np.tile(started().qpos, (len(rows), 1)))
    outcome = Outcome(own.max(), 0.0, travel.max(), our_time / their_time, too_soon=True)
    for seed in range(1, NUDGES + 1):
        nudged = started()
        mujoco.mj_integratePos(model, nudged.qpos, np.random.default_rng(seed).choice((-1.0, 1.0), model.nv), NUDGE)
        opened = gaps(model, theirs, in_mujoco(model, nudged, rows)[0])
        too_soon = outcome.too_soon and own.max() > BOUND and _parting(own) < _parting(opened)
        outcome = outcome._replace(nudged=max(outcome.nudged, opened.max()), too_soon=too_soon)
        if outcome.passes:
            break
    return outcome


def main() -> int:
    """Print a row for each model, and return 1 if any fails or none could be run."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--only", default="**/scene*.xml", metavar="PATTERN")
    options = parser.parse_args()
    if not (paths := sorted(options.folder.glob(options.only))):
        parser.error(f"{options.folder} has no file that matches {options.only}.")
    if options.steps < HOLD:
        parser.error(f"--steps must be {HOLD} or more.")
    mujoco.set_mju_user_warning(lambda _: None)
    print("| Model | Joints | Moves by | Gap | After a nudge | Time against MuJoCo | |\n|---|---|---|---|---|---|---|")
    verdicts = []
    for path in paths:
        name = path.relative_to(options.folder)
        try:
            model = mujoco.MjModel.from_xml_path(str(path))
        except ValueError as error:
            print(f"| {name} | | | | | | MuJoCo cannot load it: {str(error).splitlines()[0][:60]} |")
            continue
        try:
            outcome = compare(path, model, options.steps)
        except bandstand.Error as error:
            verdicts.append(False)
            print(f"| {name} | {model.njnt} | | | | | FAILS: {error.message[:200]} |")
            continue
        verdicts.append(outcome.passes)
        figures = f"{outcome.travel:.2f} | {outcome.gap:.0e} | {outcome.nudged:.0e} | {outcome.slowness:.2f}"
        print(f"| {name} | {model.njnt} | {figures} | {'passes' if outcome.passes else 'FAILS'} |", flush=True)
    print(f"\n{sum(verdicts)} of {len(verdicts)} pass.")
    return int(not (verdicts and all(verdicts)))


if __name__ == "__main__":
    sys.exit(main())
