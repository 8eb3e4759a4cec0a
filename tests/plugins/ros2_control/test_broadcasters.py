import pytest
from helpers.controlled_robots import gantry, listed, settings
from helpers.small_worlds import sensor
from pytest import approx

import bandstand


def test_gps_and_magnetometer_readings_go_out_with_the_covariances_that_are_given(tmp_path):
    nine = [float(each) for each in range(9)]
    file = settings(
        tmp_path,
        gps={
            "type": "gps_sensor_broadcaster/GPSSensorBroadcaster",
            "sensor_name": "antenna",
            "static_position_covariance": nine,
        },
        compass={
            "type": "magnetometer_broadcaster/MagnetometerBroadcaster",
            "sensor_name": "needle",
            "frame_id": "mast",
        },
    )
    sensors = sensor("navsat", name="antenna") + sensor("magnetometer", name="needle")
    sim = bandstand.load(gantry(on_link=sensors), controllers=file)
    fix, field = sim.read("/gps/gps/fix"), sim.read("/compass/magnetic_field")
    assert (fix.altitude, fix.position_covariance.tolist(), fix.position_covariance_type) == (approx(1), nine, 3)
    assert (field.header.frame_id, field.magnetic_field.xyz) == ("mast", approx((5.5645e-6, 22.8758e-6, -42.3884e-6)))


def test_several_interfaces_of_a_joint_are_commanded_and_any_are_broadcast(tmp_path):
    names = ["a/velocity", "a/position"]
    file = settings(
        tmp_path,
        both={
            "type": "forward_command_controller/MultiInterfaceForwardCommandController",
            "joint": "a",
            "interface_names": ["velocity", "position"],
        },
        some={"type": "state_interfaces_broadcaster/StateInterfacesBroadcaster", "interfaces": names},
    )
    sim = bandstand.load(gantry(), controllers=file)
    sim.publish("/both/commands", {"data": [1, 0.01]})
    sim.run(0.5)
    assert sorted(listed(sim)["both"].claimed_interfaces) == sorted(names)
    assert (sim.read("/some/names").keys, sim.read("/some/values").values) == (names, approx([0, 0.01], abs=1e-6))
    with pytest.raises(bandstand.InputError, match="velocity, position, and got 1"):
        sim.publish("/both/commands", {"data": [1]})
