"""Runs grasp trials, one after another, in one simulation."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from math import hypot, pi
from typing import Any

from bandstand import build
from bandstand.core.plugin import Plugin
from bandstand.core.randomness import generator
from bandstand.experiments.grasp import scene
from bandstand.experiments.grasp.motion import change
from bandstand.experiments.grasp.robot import blaming, reach, read_robot, spawn_arm
from bandstand.experiments.grasp.spec import Experiment, GraspSpec, Obstacle
from bandstand.geometry.pose import Pose
from bandstand.loading.load import load
from bandstand.loading.parameters import Parameters
from bandstand.manipulation import ManipulationError
from bandstand.manipulation.tracking import Track, add_markers, track
from bandstand.support.errors import Finding, Findings, InputError

_SETTLING = 0.1
"""The seconds for which the arm stands still before and after a grip."""
_READY = 0.15
"""How far above the object an arm starts that cannot start as its file says."""
_SLIP_RATE = 20.0


@dataclass(frozen=True, slots=True, kw_only=True)
class GraspTrial:
    """The result of one trial.

    Each motion is three rotations in degrees and three displacements in millimetres, as sizes.
    """

    experiment: str
    number: int
    seconds: float = 0.0
    reason: str = ""
    """Why it could not be carried out. It then has only a `message`."""
    message: str = ""
    true: tuple[float, ...] = ()
    tracked: tuple[float, ...] = ()
    """Empty without a camera, or if the object was not seen at both ends of the window, which `message` then tells."""
    slip: tuple[float, ...] = ()
    """The most degrees and millimetres by which the object left its first place in the gripper."""
    dropped_after: float | None = None
    """Seconds from the grip."""
    track: Track | None = None


class GraspRig:
    """The test rig: a simulation of the arm, the object and, if `tracked`, a camera and markers."""

    FORCE = "grip.force"
    """A name that `trial` takes beside those of `Parameters`."""

    def __init__(self, plan: GraspSpec, *, tracked: bool = True) -> None:
        self.plan, self._findings = plan, Findings()
        robot = read_robot(plan, self._findings)
        self.grasp_object = item = scene.grasp_object(plan, reach(robot), self._findings)
        models, self._markers = [item.model, *scene.stand(item)], []
        if tracked and (tracking := plan.tracking_spec):
            self._markers, lift = scene.markers(item), max(each.lift for each in plan.by_name.values())
            models[0] = add_markers(item.model, self._markers, link=item.link)
            models.append(scene.camera(item, tracking, lift, self._markers[0].size))
        self.sim = sim = load(build.world("grasp", models), search=plan.search, run_code=plan.run_code)
        above = Pose.from_xyz_rpy(y=item.size[1] / 2 + _READY, roll=pi / 2) @ Pose.from_xyz_rpy(yaw=pi / 2)
        self._arm = spawn_arm(sim, robot, plan, self._findings, ready=item.world_from_axes @ above)
        with blaming(plan.where("parameters")):
            Parameters(sim).set(plan.parameters)
        self._obstacle: Obstacle | None = None
        self._slip = sim.add_plugin(_SlipGauge(self))

    @property
    def findings(self) -> list[Finding]:
        """What the files of the robot and the object ask for and do not get."""
        return list(dict.fromkeys((*self._findings, *self.sim.findings, *self._arm.findings)))

    def trial(self, name: str, number: int, parameters: Mapping[str, Any] | None = None) -> GraspTrial:
        """Run a trial, whose result depends only on the plan and these arguments."""
        experiment, changes = self.plan.by_name[name], {**self.plan.parameters, **(parameters or {})}
        force = changes.pop(self.FORCE, experiment.force or self.plan.force)
        self._prepare(experiment, generator(self.plan.seed, name, number).integers(2**62).item(), changes)
        try:
            return self._perform(GraspTrial(experiment=name, number=number), experiment, force)
        except (ManipulationError, InputError) as error:
            reason = error.reason if isinstance(error, ManipulationError) else "refused"
            return GraspTrial(experiment=name, number=number, seconds=self.sim.time, reason=reason, message=str(error))
        finally:
            self._slip.first = None

    def _prepare(self, experiment: Experiment, seed: int, changes: Mapping[str, Any]) -> None:
        sim, item, scatter = self.sim, self.grasp_object, self.plan.scatter
        if experiment.obstacle != self._obstacle:
            if self._obstacle:
                sim.remove(scene.OBSTACLE)
            if experiment.obstacle:
                sim.spawn(scene.obstacle(item, experiment.obstacle))
            self._obstacle = experiment.obstacle
        sim.reset(seed=seed)
        if changes:
            Parameters(sim).set(changes)
        _ = self._arm.width  # an arm measures itself when its world has changed: always in this posture, to the bit
        x, z, yaw = generator(seed, "placement").normal(0, (scatter.position, scatter.position, scatter.yaw))
        placed = item.world_from_axes @ Pose.from_xyz_rpy(x, 0, z, pitch=yaw)
        sim.model(scene.OBJECT).set_pose(placed @ item.model_from_axes.inverse())

    def _perform(self, trial: GraspTrial, experiment: Experiment, force: float) -> GraspTrial:
        """The gripper lines up with the object. Along its length, it goes to where the object is meant to be."""
        sim, arm, nominal = self.sim, self._arm, self.grasp_object.world_from_axes
        across, ignored = self.object_pose().rotation[:, 0], [scene.OBSTACLE] if experiment.obstacle else []
        with ExitStack() as stack:

            def begin() -> tuple[Pose, Any]:
                return self.object_pose(), stack.enter_context(
                    track(sim, self._markers, scene.CAMERA)
                ) if self._markers else None

            sim.run(_SETTLING)
            window = begin() if experiment.track_from == "start" else None
            at = nominal.apply((0, 0, experiment.offset))
            arm.pick(scene.OBJECT, force=force, at=at, across=across, lift=0, speed=experiment.speed)
            sim.run(_SETTLING)
            gripped = sim.time
            self._slip.begin()
            arm.move_straight(by=(0, 0, experiment.lift), speed=experiment.speed, ignore=ignored)
            first, path = window or begin()
            if experiment.shake and not arm.drop:
                arm.shake(experiment.shake, axis=across, times=experiment.shakes, speed=1)
            sim.run(experiment.hold)
            self._slip.measure()
            if path:
                path.look()
        trial = replace(
            trial,
            seconds=sim.time,
            true=tuple(change(first, self.object_pose()).tolist()),
            slip=self._slip.most,
            dropped_after=max(arm.drop.time - gripped, 0.0) if arm.drop else None,
        )
        return self._with_track(trial, Track(path.sightings)) if path else trial

    def _with_track(self, trial: GraspTrial, path: Track) -> GraspTrial:
        first, last = path.sightings[0], path.sightings[-1]
        if first.pose is None or last.pose is None:
            unseen = last if first.pose else first
            return replace(trial, track=path, message=f"at {unseen.time:.2f} s, {unseen.reason}")
        axes = self.grasp_object.link_from_axes
        return replace(trial, track=path, tracked=tuple(change(first.pose @ axes, last.pose @ axes).tolist()))

    def object_pose(self) -> Pose:
        """Return the pose of the object's own axes in the world."""
        return self.sim.model(scene.OBJECT).pose @ self.grasp_object.model_from_axes

    def pose_in_gripper(self) -> Pose:
        """Return the pose of the object's own axes in the gripper's frame."""
        return self._arm.pose.inverse() @ self.object_pose()


class _SlipGauge(Plugin):
    """Keeps the furthest that the object has been from where it was gripped."""

    def __init__(self, rig: GraspRig) -> None:
        super().__init__()
        self._rig, self.most = rig, (0.0, 0.0)
        self.first: Pose | None = None

    def setup(self) -> None:
        self.every(_SLIP_RATE, self.measure)

    def begin(self) -> None:
        self.first, self.most = self._rig.pose_in_gripper(), (0.0, 0.0)

    def measure(self) -> None:
        if self.first is not None:
            moved = change(self.first, self._rig.pose_in_gripper())
            self.most = max(self.most[0], hypot(*moved[:3])), max(self.most[1], hypot(*moved[3:]))
