"""The drive-to-pose controller, which steers a differential drive to a goal."""

from dataclasses import dataclass
from math import atan2, hypot, remainder, tau

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import Pose
from bandstand.messages import TFMessage, Twist, Vector3, geometry_msgs
from bandstand.plugins.polling import EachStep
from bandstand.support.errors import InputError

_POSE = "/model/{model}/pose"


@dataclass(frozen=True, kw_only=True)
class DriveToPoseSettings:
    linear_p_gain: float = setting(1.0, unit="1/s", doc="Speed for each metre that is left.")
    angular_p_gain: float = setting(2.0, unit="1/s", doc="Turn rate for each radian that is left.")
    linear_deviation: float = setting(0.1, unit="m", at_least=0, doc="Within which it has arrived.")
    angular_deviation: float = setting(0.05, unit="rad", at_least=0, doc="Within which it faces the right way.")


@dataclass(slots=True)
class DriveToPoseState:
    """The goal, until it is reached, and where the model was last heard to be."""

    goal: Pose | None = None
    pose: Pose | None = None


class DriveToPose(Plugin):
    """Turns a model towards the goal on `/model/MODEL/cmd_pose`, drives there, and turns it to the goal's heading.

    Until then it sends a command on every step, which overrides any other.
    """

    Settings = DriveToPoseSettings
    spellings = (Spelling("gz-sim", "gz-sim-drive-to-pose-controller-system", name="DriveToPoseController"),)
    settings: DriveToPoseSettings
    state: DriveToPoseState

    def setup(self) -> None:
        self.state = DriveToPoseState()
        self.subscribe("/model/{model}/cmd_pose", geometry_msgs.PoseArray, self._on_goal)
        self.subscribe(_POSE, TFMessage, self._on_pose)
        self._velocity = self.advertise("/model/{model}/cmd_vel", Twist)
        self._reached = self.advertise("/model/{model}/reached_pose", geometry_msgs.Pose)
        self._steering = EachStep(self, self._steer, lambda: None not in (self.state.goal, self.state.pose))

    def restored(self) -> None:
        self._steering.update()

    def _on_goal(self, goals: geometry_msgs.PoseArray) -> None:
        if not goals.poses:
            raise InputError("a goal needs one pose in `poses`.")
        if not self.sim.topics[self.resolve(_POSE)].publishers:
            message = f"{self.name} waits for a pose on {self.resolve(_POSE)}. Add gz-sim-odometry-publisher-system."
            self.findings.ignored(self.source, message)
        self.state.goal = _pose(goals.poses[0].position, goals.poses[0].orientation)
        self._steering.update()

    def _on_pose(self, poses: TFMessage) -> None:
        if poses.transforms:
            first = poses.transforms[0].transform
            self.state.pose = _pose(first.translation, first.rotation)
            self._steering.update()

    def _steer(self) -> None:
        settings, goal, pose = self.settings, self.state.goal, self.state.pose
        if goal is None or pose is None:
            return
        east, north, _ = (goal.position - pose.position).tolist()
        distance = hypot(east, north)
        arrived = distance <= settings.linear_deviation
        turn = remainder((goal.rpy[2] if arrived else atan2(north, east)) - pose.rpy[2], tau)
        aimed = abs(turn) <= settings.angular_deviation
        if arrived and aimed:
            self.state.goal = None
        speed = settings.linear_p_gain * distance if aimed and not arrived else 0.0
        self._velocity.publish(Twist(Vector3(x=speed), Vector3(z=0.0 if aimed else settings.angular_p_gain * turn)))
        if arrived and aimed:
            self._reached.publish(geometry_msgs.Pose.from_pose(pose))


def _pose(position: geometry_msgs.Point | Vector3, turn: geometry_msgs.Quaternion) -> Pose:
    return Pose((position.x, position.y, position.z), (turn.w, turn.x, turn.y, turn.z))
