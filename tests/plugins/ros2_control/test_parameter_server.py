import pytest

import bandstand
from bandstand.plugins.ros2_control.manager import ControllerManager

SDF = """<sdf version="1.6"><model name="cart">
  <link name="a"><gravity>false</gravity></link><link name="b"><gravity>false</gravity></link>
  <joint name="slide" type="prismatic"><parent>world</parent><child>a</child><axis><xyz>1 0 0</xyz></axis></joint>
  <joint name="loose" type="prismatic"><parent>world</parent><child>b</child><axis><xyz>1 0 0</xyz></axis></joint>
  <plugin name="control" filename="libgazebo_ros_control.so">
    <robotNamespace>/cart</robotNamespace><robotParam>urdf</robotParam></plugin>
</model></sdf>"""

SERVER = {
    "/urdf": """<robot name="cart"><transmission name="t"><joint name="slide">
        <hardwareInterface>VelocityJointInterface</hardwareInterface></joint></transmission></robot>""",
    "/cart/states": {"type": "joint_state_controller/JointStateController", "publish_rate": 10},
    "/cart/base/speed": {"type": "velocity_controllers/JointGroupVelocityController", "joints": ["slide"]},
}


def test_a_model_without_transmissions_gets_those_of_the_description_on_the_server():
    with bandstand.load(SDF, activate="on_request") as sim:
        (manager,) = (each for each in sim.plugins.values() if isinstance(each, ControllerManager))
        for name in ("states", "base/speed"):
            manager.read_parameter_server(SERVER.get, name)
            for verb in ("load", "configure"):
                assert sim.call(f"/cart/controller_manager/{verb}_controller", {"name": name}).ok
        assert sim.call(
            "/cart/controller_manager/switch_controller", {"activate_controllers": ["states", "base/speed"]}
        ).ok
        sim.publish("/cart/base/speed/command", {"data": [0.5]})
        sim.run(1.0)
        states = sim.read("/cart/joint_states")
        assert states.name == ["slide"]
        assert states.position == pytest.approx([0.5], abs=0.005)
        with pytest.raises(bandstand.InputError, match="/cart/absent/type is not set"):
            manager.read_parameter_server(SERVER.get, "absent")
