import pytest
from helpers.small_worlds import plugin, turntable, world

import bandstand


def test_another_model_than_gazebos_arm_is_refused():
    with pytest.raises(bandstand.InputError, match="no arm_shoulder_pan_joint"):
        bandstand.load(world(turntable(plugin("libJointTrajectoryPlugin.so"))))
