"""gazebo_ros's hand of god, which carries a link after a frame of TF."""

from dataclasses import dataclass, replace
from math import sqrt

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import same, setting
from bandstand.messages import TFMessage
from bandstand.plugins.amending import requested_settings
from bandstand.plugins.classic.names import merged_inertial
from bandstand.plugins.control.odometry import OdometryWriter
from bandstand.plugins.control.transforms import TransformBuffer
from bandstand.plugins.polling import polling_rate
from bandstand.scene.model import ModelDescription
from bandstand.support.errors import Findings


@dataclass(frozen=True, kw_only=True)
class HandOfGodSettings:
    link_name: str = setting(doc="The link that it carries, which has no weight from then on.")
    frame_id: str = setting("world", doc="It follows `FRAME_desired`, and publishes `FRAME_actual`.")
    kl: float = setting(200.0, unit="N/m", at_least=0, doc="The stiffness of its pull.")
    ka: float = setting(200.0, unit="N m", at_least=0, doc="Its torque is this times half of the angle that is left.")


class HandOfGod(Plugin):
    """Pulls a link to where `/tf` puts a frame in `world`, by a spring that is damped for the link's own mass."""

    Settings = HandOfGodSettings
    spellings = (
        Spelling("ROS 2", "libgazebo_ros_hand_of_god.so", same("link_name", "frame_id", "kl", "ka")),
        Spelling(
            "ROS 1",
            "libgazebo_ros_hand_of_god.so",
            {"linkName": "link_name", "frameId": "frame_id", **same("kl", "ka")},
            {"frame_id": "hog"},
        ),
    )
    settings: HandOfGodSettings
    state: TransformBuffer

    @classmethod
    def amend(cls, model: ModelDescription, findings: Findings) -> ModelDescription:
        names = {settings.link_name for _, settings in requested_settings(cls, model)}
        links = (
            replace(each, gravity=False) if names & {each.name, each.merged_into} else each for each in model.links
        )
        return replace(model, links=tuple(links))

    def setup(self) -> None:
        self.state, self._link = TransformBuffer(), self.model.link(self.settings.link_name)
        self._static: dict[str, TFMessage] = {}
        """ROS sends each of these once, so they outlast a reset."""
        self._desired = f"{self.settings.frame_id}_desired".lstrip("/")
        self.subscribe("/tf", TFMessage, self._hear)
        self.subscribe("/tf_static", TFMessage, self._hear_static)
        actual = OdometryWriter(self, "world", f"{self.settings.frame_id}_actual")
        self.provide("/tf", TFMessage, lambda: actual.transform(self._link.pose), rate=polling_rate(self))

    def start(self) -> None:
        for message in self._static.values():
            self._hear(message, static=True)

    def _hear_static(self, message: TFMessage) -> None:
        self._static |= {each.child_frame_id: TFMessage([each]) for each in message.transforms}
        self._hear(message, static=True)

    def _hear(self, message: TFMessage, *, static: bool = False) -> None:
        buffer = self.state
        buffer.hear(message, static=static)
        between = {*buffer.ancestry(self._desired), *buffer.ancestry("world")}
        if any(each.child_frame_id.lstrip("/") in between for each in message.transforms):
            self._pull()

    def _pull(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.links.servo_kernels import PoseSpring, pull_to_pose

        goal = self.state.pose("world", self._desired, self.state.known_until("world", self._desired))
        if goal is None:
            return
        kl, ka, inertial = self.settings.kl, self.settings.ka, merged_inertial(self.model, self.settings.link_name)
        dampings = 2 * sqrt(kl * inertial.mass), 2 * sqrt(ka * inertial.moments[0])
        spring = PoseSpring(goal.xyz, goal.wxyz, inertial.center, kl, dampings[0], ka, dampings[1])
        self.set_effect("spring", pull_to_pose, links=[self._link], values=packed(spring))
