"""The joint position controller."""

from dataclasses import dataclass

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.plugins.joints.pid import PidSettings
from bandstand.plugins.joints.targets import TargetSettings, subscribe_to_target


@dataclass(frozen=True, kw_only=True)
class JointPositionSettings(PidSettings, TargetSettings):
    joint_name: tuple[str, ...] = setting(doc="The joint to control. It may repeat, for joints that move together.")
    joint_index: int = setting(0, at_least=0, at_most=1, doc="Which of the joint's axes.")
    initial_position: float = setting(0.0, doc="The target until the first command.")
    use_velocity_commands: bool = setting(False, doc="An ideal servo in place of the PID, with `cmd_max` as its speed.")
    topic: str = setting("", doc="Where it takes a `Float64`. By default `/model/MODEL/joint/JOINT/INDEX/cmd_pos`.")


class JointPositionController(Plugin):
    """Holds joints at the last position that it was sent."""

    Settings = JointPositionSettings
    spellings = (Spelling("gz-sim", "gz-sim-joint-position-controller-system", name="JointPositionController"),)
    settings: JointPositionSettings

    def setup(self) -> None:
        settings = self.settings
        self._joints = [self.model.joint(name) for name in settings.joint_name]
        self._gains = settings.gains()
        default = f"/model/{{model}}/joint/{settings.joint_name[0]}/{settings.joint_index}/cmd_pos"
        subscribe_to_target(self, settings, default, "position", self._go_to)

    def start(self) -> None:
        self._go_to(self.settings.initial_position)

    def _go_to(self, position: float) -> None:
        for joint in self._joints:
            if self.settings.use_velocity_commands:
                joint.command(
                    position=position, max_velocity=abs(self._gains.effort_max), axis=self.settings.joint_index
                )
            else:
                joint.command(position=position, gains=self._gains, axis=self.settings.joint_index)
