"""A small world with a mesh, a texture and a robot, and a run of it that has every kind of event."""

from PIL import Image

import bandstand
from bandstand import build

WEDGE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
WHEEL = """<link name="{0}"><pose>0 {1} 0.1 1.5707963 0 0</pose><inertial><mass>0.2</mass>
<inertia><ixx>1e-3</ixx><iyy>1e-3</iyy><izz>1e-3</izz></inertia></inertial>
<collision name="c"><geometry><sphere><radius>0.1</radius></sphere></geometry></collision></link>
<joint name="{0}_joint" type="revolute"><parent>base</parent><child>{0}</child><axis><xyz>0 0 -1</xyz></axis></joint>"""
CASTER = """<collision name="{0}"><pose>{1} 0 0.05 0 0 0</pose>
<geometry><sphere><radius>0.049</radius></sphere></geometry>
<surface><friction><ode><mu>0</mu><mu2>0</mu2></ode></friction></surface></collision>"""
BOT = f"""<sdf version="1.9"><model name="bot">
<link name="base"><inertial><mass>2</mass><inertia><ixx>0.02</ixx><iyy>0.02</iyy><izz>0.02</izz></inertia></inertial>
{CASTER.format("front", 0.2)}{CASTER.format("back", -0.2)}
<visual name="v"><geometry><box><size>0.4 0.2 0.1</size></box></geometry></visual>
<sensor name="imu" type="imu"><pose>0.1 0 0.2 0 0 0</pose><topic>imu</topic><update_rate>50</update_rate>
<gz_frame_id>imu_frame</gz_frame_id></sensor></link>
{WHEEL.format("left", 0.2)}{WHEEL.format("right", -0.2)}
<plugin filename="gz-sim-diff-drive-system" name="gz::sim::systems::DiffDrive">
<left_joint>left_joint</left_joint><right_joint>right_joint</right_joint><wheel_separation>0.4</wheel_separation>
<wheel_radius>0.1</wheel_radius><topic>cmd_vel</topic><odom_topic>odom</odom_topic><tf_topic>tf</tf_topic>
<frame_id>odom</frame_id><child_frame_id>base</child_frame_id></plugin>
<plugin filename="libgazebo_ros_joint_state_publisher.so" name="states"><update_rate>10</update_rate></plugin>
</model></sdf>"""
TURNING = {"linear": {"x": 0.2}, "angular": {"z": 0.5}}


def yard(folder):
    (folder / "wedge.obj").write_text(WEDGE)
    Image.new("RGB", (2, 2), "red").save(folder / "red.png")
    wedge = build.mesh(folder / "wedge.obj", scale=2, texture=folder / "red.png", collides=False)
    return bandstand.load(build.world("yard", build.model("wedge", wedge, pose=(3, 0, 0), static=True)), seed=7)


def record_sample(folder):
    """The robot turns for a second. Then a ball falls for 0.4 s and is removed, and 0.2 s later the run is reset."""
    with yard(folder) as sim:
        bandstand.record(sim, folder / "run.mcap")
        sim.spawn(BOT)
        sim.publish("/cmd_vel", TURNING)
        sim.run(1)
        sim.spawn(build.model("ball", build.sphere(0.1), pose=(0, 2, 5)))
        sim.run(0.4)
        sim.remove("ball")
        sim.visual("bot::base::v").set(color=(0, 1, 0))
        sim.run(0.2)
        sim.reset(seed=8)
        sim.run(0.2)
    return folder / "run.mcap"
