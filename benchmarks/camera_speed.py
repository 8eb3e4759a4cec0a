"""Times moving cameras in real worlds with shadows on, beside each Gazebo on software GL.

    python benchmarks/camera_speed.py [NAME...] [--alone] [--no-shadows]

Each figure is simulated seconds for a second of CPU time, over all threads. It needs what pictures.py needs.
"""

import argparse
import os
import sys
import tempfile
import time
import xml.etree.ElementTree as ET
from pathlib import Path
from typing import NamedTuple

from gazebo.cases import locate
from gazebo.loose_xml import parse_loosely
from gazebo.peers import NAMES, confined
from gazebo.record_pictures import rates
from gazebo.views import REAL, Set, camera, folders, staged
from pictures import roots
from worlds import print_table, shown

import bandstand
from bandstand.messages import Twist, Vector3

TARGET = 10
WAFFLE = "corpus/turtlebot3_classic/turtlebot3_gazebo/models"
WAFFLES_TOPICS = ("camera_rgb_frame/camera/image", "base_scan/hls_lfcd_lds/scan", "imu_link/tb3_imu/imu")
DRIVE = """<plugin name="drive" filename="libDiffDrivePlugin.so"><left_joint>wheel_left_joint</left_joint>
<right_joint>wheel_right_joint</right_joint></plugin>"""
FLYING_CAMERA = f"""<model name="flyer"><pose>8.6 -4.9 1.3 0 0 -2.2</pose>
<link name="link">{camera("flying", (640, 480), (0, 0, 0, 0, 0.3, 0), 30)}</link>
<plugin filename="gz-sim-velocity-control-system" name="gz::sim::systems::VelocityControl">
<initial_linear>0.5 0 0</initial_linear><initial_angular>0 0 0.2</initial_angular></plugin></model>"""


class Case(NamedTuple):
    views: Set
    waffle: str
    """Where the robot starts, or empty for a flying camera of 640×480."""


CASES = {
    "office": Case(REAL["office"], ""),
    "warehouse": Case(REAL["warehouse"]._replace(search=[*REAL["warehouse"].search, WAFFLE]), "0.6 -2 0.05 0 0 1"),
    "house": Case(REAL["house_classic"], "-1 1 0.02 0 0 3"),
}


def waffle(pose: str) -> str:
    """Return a TurtleBot3 Waffle with all its sensors, and with Classic's own drive in the place of ROS's plugins."""
    model = parse_loosely(locate(f"{WAFFLE}/turtlebot3_waffle/model.sdf", roots()).read_text()).find("model")
    for parent in list(model.iter()):
        parent[:] = [child for child in parent if child.tag not in ("plugin", "visualize")]
    model.set("name", "robot")
    model.find("pose").text = pose
    model.append(ET.fromstring(DRIVE))
    return ET.tostring(model, encoding="unicode")


def ours(case: Case, world: Path, seconds: float) -> float:
    sim = bandstand.load(world, search=folders(case.views, roots()))
    for topic, channel in sim.topics.items():
        if channel.type.__name__ in ("Image", "LaserScan", "Imu"):
            sim.subscribe(topic, lambda _: None)
        elif case.waffle and channel.type is Twist:
            sim.publish(topic, Twist(linear=Vector3(x=0.2), angular=Vector3(z=0.5)))
    sim.run(0.2)
    start = time.process_time()
    sim.run(seconds)
    return seconds / (time.process_time() - start)


def theirs(name: str, case: Case, world: Path, seconds: float) -> float:
    topics = [f"~/robot/{topic}" for topic in WAFFLES_TOPICS] if case.waffle else ["flying"]
    job = case.views.peer, world, folders(case.views, roots()), topics, round(1000 * seconds)
    result = confined(rates, *job, log=f"camera_speed-{name}", limit=900)
    print(f"{name}: {result}", file=sys.stderr)
    return result.get("rtf_cpu", float("nan"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(CASES)}")
    parser.add_argument("--seconds", type=float, default=2, help="simulated")
    parser.add_argument("--alone", action="store_true", help="leave the Gazebos out")
    parser.add_argument("--no-shadows", action="store_true")
    arguments = parser.parse_args()
    os.environ.update(BANDSTAND_THREADS="1", LP_NUM_THREADS="0")
    rows = []
    for name in arguments.names or CASES:
        case = CASES[name]
        with tempfile.TemporaryDirectory() as folder:
            added, options = waffle(case.waffle) if case.waffle else FLYING_CAMERA, {"gravity": bool(case.waffle)}
            world = staged(case.views, roots(), Path(folder), added, shadows=not arguments.no_shadows, **options)
            mine = ours(case, world, arguments.seconds)
            other = None if arguments.alone else theirs(name, case, world, arguments.seconds)
        rows.append(
            [name, shown(mine), NAMES[case.views.peer], shown(other), shown(other and mine / other), f"{TARGET}"]
        )
    print_table(["World", "bandstand", "Against", "Its speed", "Ratio", "Target"], rows)


if __name__ == "__main__":
    main()
