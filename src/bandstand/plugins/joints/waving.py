"""Gazebo Classic's demonstration of an arm that waves."""

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.support.errors import InputError

_WAVES = {
    "arm_shoulder_pan_joint": (0.0, 1.0, 1.0),
    "arm_elbow_pan_joint": (0.0, -1.0, 1.0),
    "arm_wrist_lift_joint": (-0.35, 0.45, 0.5),
    "arm_wrist_roll_joint": (0.0, -2.9, 3.0),
}
"""The joints that Gazebo's plugin has compiled in, each with a mean, an amplitude and a rate in rad/s."""


class WavingArm(Plugin):
    """Swings the four joints of Gazebo's `simple_arm` along fixed cosines.

    Gazebo sets their positions outright. Here servos follow them, within each joint's limits.
    """

    spellings = (Spelling("Classic", "libJointTrajectoryPlugin.so"),)

    def setup(self) -> None:
        joints = {name.rpartition("::")[2]: joint for name, joint in self.model.joints.items()}
        if missing := [name for name in _WAVES if name not in joints]:
            raise InputError(
                f"it moves only Gazebo's simple_arm, and this model has no {missing[0]}. Remove the plugin."
            )
        self._joints = [joints[name] for name in _WAVES]

    def start(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.joints.kernels import Cosine, wave

        cosines = [Cosine(*each) for each in _WAVES.values()]
        for joint, cosine in zip(self._joints, cosines, strict=True):
            joint.set_position(cosine.mean + cosine.amplitude)
            joint.command(position=cosine.mean + cosine.amplitude)
        self.set_effect("wave", wave, joints=self._joints, values=packed(cosines))
