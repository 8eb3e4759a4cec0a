"""``bandstand grasp``: runs grasp experiments, and prints their motions and scores."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from bandstand.cli import output, values
from bandstand.cli.attachments.recording import RecordingOptions
from bandstand.cli.attachments.viewing import ViewingOptions
from bandstand.cli.main import BAD_INPUT, FAILED
from bandstand.cli.options import OUT, Flag, Json, Repeated, RunCode, Workers
from bandstand.support.errors import InputError

if TYPE_CHECKING:
    from bandstand.experiments.grasp.rig import GraspRig
    from bandstand.experiments.grasp.spec import GraspSpec

Results = Mapping[str, Mapping[str, Any]]

_IMPOSSIBLE = {"refused", "unreachable", "too_wide", "start_in_collision", "goal_in_collision", "path_in_collision"}
"""Failures that are the fault of what was asked."""


@Parameter(name="*", group=Group("The robot and the object", sort_key=1))
@dataclass(kw_only=True)
class RobotOptions:
    arm: str | None = None
    """The arm's file, in place of the bundled arm."""
    gripper: str | None = None
    """The gripper's file, or none if the arm has its own."""
    object: str | None = None
    """The file of a model to pick up, in place of the bar."""
    controllers: Repeated = field(default_factory=list)
    """ros2_control's YAML, for an arm or a gripper whose file does not name it. May repeat."""
    arg: Repeated = field(default_factory=list)
    """A xacro argument of the arm, as NAME:=VALUE. May repeat."""
    search: Repeated = field(default_factory=list)
    """A folder in which to look for models and packages. May repeat."""

    def applied_to(self, plan: "GraspSpec") -> "GraspSpec":
        """Return a grasp file's settings with these options in place of its own."""
        from bandstand.experiments.grasp.spec import ArmSpec, GripperSpec, ObjectSpec

        arm = plan.arm_spec if self.arm is None else ArmSpec(file=self.arm)
        args = {**arm.args, **values.assignments(self.arg, "--arg")}
        return replace(
            plan,
            arm=replace(arm, args=args, controllers=(*arm.controllers, *map(Path, self.controllers))),
            gripper=plan.gripper_spec if self.gripper is None else GripperSpec(file=self.gripper),
            object=plan.object_spec if self.object is None else ObjectSpec(file=self.object, at=plan.object_spec.at),
            search=(*map(Path, self.search), *plan.search),
        )


def grasp(
    file: str | None = None,
    /,
    *,
    only: Repeated | None = None,
    trials: int | None = None,
    grip: float | None = None,
    seed: int | None = None,
    untracked: Flag = False,
    workers: Workers = None,
    out: Annotated[Path | None, OUT] = None,
    run_code: RunCode = False,
    json: Json = False,
    robot: RobotOptions | None = None,
    recording: RecordingOptions | None = None,
    viewing: ViewingOptions | None = None,
) -> int | None:
    """Pick an object up again and again, and report how it moves in the grip.

    Args:
        file: A YAML file of experiments. Without one, the five of a published study run on the bundled robot.
        only: Run only this experiment. May repeat.
        trials: How many of each experiment. By default, 10.
        grip: The force on each pad, in newtons. By default, 150.
        seed: Decides the scatter in placement and the camera's noise.
        untracked: Leave out the camera, and report only the true motion.
        out: A new folder for a table of the trials, and for the tracked paths as tables and pictures.
    """
    from bandstand.experiments.grasp.series import changed, run_plan
    from bandstand.experiments.grasp.spec import read_grasp_spec

    recorder, viewer = recording or RecordingOptions(), viewing or ViewingOptions()
    if recorder.force and file and file.replace(".", "", 1).isdecimal():
        raise InputError(f"--force replaces files. For the force on each pad, say --grip {file}.")
    plan = changed(
        (robot or RobotOptions()).applied_to(read_grasp_spec(file, run_code or None)),
        only,
        trials=trials,
        seed=seed,
        force=grip,
    )
    plan = replace(plan, tracking=False) if untracked else plan

    def ready(rig: "GraspRig") -> None:
        output.summarize_findings(rig.findings)
        # Noisy images would be most of a recording, so they are there only when asked for.
        images = [] if recorder.record_topic or not recorder.record or not plan.tracking_spec else ["/camera/*"]
        replace(recorder, record_skip=[*recorder.record_skip, *images]).attach(rig.sim, file or "")
        viewer.attach(rig.sim, file or "")

    watched = recorder.record or viewer.view
    report = run_plan(
        plan, workers=0 if watched else workers, out=out, ready=ready, progress="Grasping", force=recorder.force
    )
    results = report["experiments"]
    if json:
        output.print_json(report)
    elif any(each["rotation_deg"] for each in results.values()):
        _print_report(results)
        seconds = report["simulated_s"]
        output.remarks.print(f"Simulated {seconds:.0f} s, at {seconds / report['wall_s']:.1f} times real time.")
    return _report_trouble(results)


def _print_report(results: Results) -> None:
    done = {name: each for name, each in results.items() if each["rotation_deg"]}
    output.table(
        ["Experiment", "Trials", "Dropped", "Failed", "Grip (N)", "Most slip (°)", "Most slip (mm)"],
        [
            [name, *(f"{each[key]:g}" for key in ("trials", "dropped", "failed", "force_n")), *_slip(each)]
            for name, each in results.items()
        ],
        numbers_from=1,
    )
    for title, key, spread in (
        ("Rotation (°)", "rotation_deg", "rotation_spread_deg"),
        ("Displacement (mm)", "displacement_mm", "displacement_spread_mm"),
    ):
        output.results.print()
        rows = [row for name, each in done.items() for row in _motion_rows(name, each, key, spread)]
        output.table([title, "", "x (width)", "y (height)", "z (length)"], rows, numbers_from=2)
    if any(each["score"] for each in done.values()):
        output.results.print(
            "Means ± standard deviations. The real displacements are the printed ones, read as metres."
        )
        _print_scores({name: each["score"] for name, each in done.items() if each["score"]})
    for sentence in (sentence for name, each in done.items() for sentence in _remarks(name, each)):
        output.results.print(f"\n{sentence}")


def _slip(result: Mapping[str, Any]) -> list[str]:
    return ["" if result[key] is None else f"{result[key]:.4f}" for key in ("slip_deg", "slip_mm")]


def _motion_rows(name: str, result: Mapping[str, Any], key: str, spread: str) -> Iterator[Sequence[str]]:
    for label, figures in (("true", result), ("tracked", result["tracked"])):
        if figures and figures[key]:
            tails = [f" ± {each:.3f}" for each in figures[spread]] if figures[spread] else [""] * 3
            cells = (f"{mean:.3f}{tail}" for mean, tail in zip(figures[key], tails, strict=True))
            yield [name if label == "true" else "", label, *cells]
    if result["score"]:
        real = result["published"]["real"]
        figures = real[:3] if key == "rotation_deg" else [1000 * each for each in real[3:]]
        yield ["", "real robot", *(f"{each:.3f}" for each in figures)]


def _print_scores(scores: Results) -> None:
    from bandstand.experiments.grasp.score import CREDIT

    sides = [side for side in ("true", "tracked", "study") if any(each[side] for each in scores.values())]
    readings = ("as_mm", "as_metres")
    output.results.print(
        "\nScore against the real robot, as the study scores (metres read as mm), and with metres read as m:"
    )
    output.table(
        ["Experiment", *(f"{side} ({unit})" for unit in ("mm", "m") for side in sides)],
        [
            [name, *(f"{each[side][reading]:.6f}" if each[side] else "" for reading in readings for side in sides)]
            for name, each in scores.items()
        ],
        numbers_from=1,
    )
    output.results.print(f"The real figures and the study's simulation: {CREDIT}.")


def _remarks(name: str, result: Mapping[str, Any]) -> Iterator[str]:
    if times := [each["after_s"] for each in result["drops"]]:
        span = f"{min(times):.2f}" + (f" to {max(times):.2f}" if max(times) - min(times) > 0.005 else "")
        yield f"In {name} the object was dropped {span} s after the grip, in {len(times)} of {result['trials']} trials."
    elif result["predicted_turn_deg"] is not None:
        turn = f"In {name} the object turned {result['rotation_deg'][0]:.1f}°."
        turn += f" Its geometry predicts {result['predicted_turn_deg']:.1f}°."
        if result["score"]:
            real, simulated = (result["published"][side][0] for side in ("real", "simulated"))
            turn += f" The study measured {real:.1f}° and simulated {simulated:.1f}°."
        yield turn


def _report_trouble(results: Results) -> int | None:
    """Say what failed or was not seen, and return the exit status."""
    for name, result in results.items():
        if unseen := result["tracked"] and result["tracked"]["out_of_sight"]:
            output.warning(
                f"{name}: {len(unseen)} of {result['trials']} trials were not tracked: {unseen[0]['message']}"
            )
        for reason, count in Counter(each["reason"] for each in result["failures"]).items():
            first = next(each["message"] for each in result["failures"] if each["reason"] == reason)
            output.error(f"{name}: {count} of {result['trials']} trials failed: {first}")
    reasons = {each["reason"] for result in results.values() for each in result["failures"]}
    hopeless = any(result["failed"] == result["trials"] for result in results.values())
    return None if not reasons else BAD_INPUT if hopeless and reasons <= _IMPOSSIBLE else FAILED
