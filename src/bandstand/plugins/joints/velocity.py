"""The joint velocity controller."""

from dataclasses import dataclass, replace

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.plugins.joints.pid import PidSettings
from bandstand.plugins.joints.targets import TargetSettings, subscribe_to_target


@dataclass(frozen=True, kw_only=True)
class JointVelocitySettings(PidSettings, TargetSettings):
    joint_name: tuple[str, ...] = setting(doc="The joint to control. It may repeat, for joints that move together.")
    initial_velocity: float = setting(0.0, doc="The target until the first command.")
    use_force_commands: bool = setting(False, doc="A PID in place of the ideal motor.")
    disable_braking: bool = setting(False, doc="Whether the PID only ever pushes the way that the target points.")
    topic: str = setting("", doc="Where it takes a `Float64`. By default `/model/MODEL/joint/JOINT/cmd_vel`.")
    i_gain: float = setting(0.0, doc="The integral gain.")
    d_gain: float = setting(0.0, doc="The derivative gain.")


class JointController(Plugin):
    """Holds joints at the last velocity that it was sent."""

    Settings = JointVelocitySettings
    spellings = (Spelling("gz-sim", "gz-sim-joint-controller-system", name="JointController"),)
    settings: JointVelocitySettings

    def setup(self) -> None:
        settings = self.settings
        self._joints = [self.model.joint(name) for name in settings.joint_name]
        self._gains = settings.gains() if settings.use_force_commands else None
        default = f"/model/{{model}}/joint/{settings.joint_name[0]}/cmd_vel"
        subscribe_to_target(self, settings, default, "velocity", self._turn_at)

    def start(self) -> None:
        self._turn_at(self.settings.initial_velocity)

    def _turn_at(self, velocity: float) -> None:
        gains = self._gains
        if gains and self.settings.disable_braking:
            least, most = gains.effort_min if velocity < 0 else 0.0, gains.effort_max if velocity > 0 else 0.0
            gains = replace(gains, effort_min=min(least, 0.0), effort_max=max(most, 0.0))
        for joint in self._joints:
            joint.command(velocity=velocity, gains=gains)
