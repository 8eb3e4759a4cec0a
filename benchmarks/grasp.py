"""Times the 50 bundled grasp trials, tracked at 4 Hz on two cores, and checks the grip against friction and geometry.

    python benchmarks/grasp.py [--real]

With --real the robot is the corpus's UR10 and 2F-85. The time includes starting the workers.
"""

import sys
from dataclasses import replace

from corpus import folder
from worlds import print_table

from bandstand.experiments.grasp.rig import GraspRig
from bandstand.experiments.grasp.series import run_plan
from bandstand.experiments.grasp.spec import ArmSpec, Experiment, GraspSpec, GripperSpec

WORKERS, TARGET = 2, 10.0
WEIGHT, MU, MEAN_RADIUS, OFFSET = 0.60975 * 9.8, 0.61, 0.0117, 0.045


def real_robot() -> GraspSpec:
    corpus = folder()
    arm = corpus / "ur_description/ur_description/urdf/ur.urdf.xacro"
    gripper = corpus / "robotiq/robotiq_description/urdf/robotiq_2f_85_gripper.urdf.xacro"
    return GraspSpec(
        arm=ArmSpec(file=str(arm), args={"ur_type": "ur10", "name": "ur"}), gripper=GripperSpec(file=str(gripper))
    )


def least_force(rig: GraspRig, name: str, predicted: float) -> float:
    """Bisect for the grip below which the bar moves a degree or a millimetre in the fingers."""
    weak, strong = predicted / 2, predicted * 2
    for _ in range(7):
        force = (weak + strong) / 2
        trial = rig.trial(name, 0, {GraspRig.FORCE: force})
        weak, strong = (force, strong) if trial.reason or max(trial.slip) > 1 else (weak, force)
    return (weak + strong) / 2


def main() -> None:
    plan = real_robot() if "--real" in sys.argv else GraspSpec()
    GraspRig(plan).trial("collide", 0)  # compiles, on the first run
    report = run_plan(plan, workers=WORKERS, out=None, ready=lambda _: None)
    results, speed = report["experiments"], report["simulated_s"] / report["wall_s"]
    if failures := [failure["message"] for each in results.values() for failure in each["failures"]]:
        sys.exit(f"a trial failed: {failures[0]}")
    held, collide = [each for name, each in results.items() if name != "collide"], results["collide"]
    short = {"drop": Experiment(hold=0.5), "swing": Experiment(offset=OFFSET, hold=0.5)}
    rig = GraspRig(replace(plan, experiments=short, scatter=replace(plan.scatter, position=0, yaw=0)), tracked=False)
    drop = WEIGHT / (2 * MU)
    swing = drop * (1 + (OFFSET / MEAN_RADIUS) ** 2) ** 0.5
    rows = [
        (f"50 tracked trials, {report['simulated_s']:.0f} s: times real time", "at least", TARGET, speed),
        ("Trials tracked", "all", 50, sum(each["tracked"]["trials"] for each in results.values())),
        ("Drops", "", 0, sum(each["dropped"] for each in results.values())),
        ("Most slip but in `collide`, degrees", "under", 0.1, max(each["slip_deg"] for each in held)),
        ("Most slip but in `collide`, mm", "under", 0.1, max(each["slip_mm"] for each in held)),
        ("Turn in `collide`, degrees", "within 1 of", collide["predicted_turn_deg"], collide["rotation_deg"][0]),
        ("Least grip that holds the bar, N", "about", drop, least_force(rig, "drop", drop)),
        ("Least grip that holds it level 45 mm off centre, N", "about", swing, least_force(rig, "swing", swing)),
    ]
    cells = [
        [what, f"{how} {target:.3g}".strip(), f"{figure:.3g}", f"{figure / target:.2f}" if target else ""]
        for what, how, target, figure in rows
    ]
    print_table(["Measure", "Target", "Figure", "Ratio"], cells)


if __name__ == "__main__":
    main()
