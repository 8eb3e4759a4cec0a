"""The robots that come with bandstand. Wherever a file is asked for, ``bandstand://arm`` names `ARM`, and so on."""

from pathlib import Path

ARM = Path(__file__).with_name("arm.urdf")
"""Six joints with the UR10's kinematics, limits and names, fixed to the world, under a trajectory controller."""
GRIPPER = Path(__file__).with_name("gripper.urdf")
"""Two sliding fingers that open to 85 mm and press with up to 235 N each, under a gripper controller."""
ROVER = Path(__file__).with_name("rover.sdf")
"""The demo's two-wheeled rover, with a lidar, a camera and an IMU."""
ROOM = Path(__file__).with_name("room.sdf")
"""The demo's furnished room."""

__all__ = ["ARM", "GRIPPER", "ROOM", "ROVER"]
