"""Small scenarios whose outcomes follow from schoolbook mechanics."""

import csv
from textwrap import dedent

PUCK = """<sdf version="1.9"><model name="puck"><link name="body">
  <inertial><mass>2</mass><inertia><ixx>0.008</ixx><iyy>0.008</iyy><izz>0.008</izz></inertia></inertial>
  <collision name="skin"><geometry><sphere><radius>0.1</radius></sphere></geometry></collision>
  <visual name="skin"><geometry><sphere><radius>0.1</radius></sphere></geometry></visual>
  <sensor name="imu" type="imu"><topic>imu</topic><update_rate>50</update_rate></sensor>
</link></model></sdf>"""

SPACE = """<sdf version="1.9"><world name="space"><gravity>0 0 0</gravity>
  <model name="wall"><static>true</static><pose>2.15 0 0 0 0 0</pose><link name="link">
    <collision name="face"><geometry><box><size>0.1 4 4</size></box></geometry></collision>
  </link></model>
</world></sdf>"""

IN_SPACE = "world: space.sdf\nrobots: {file: puck.sdf}\n"
"""Two lines: a 2 kg ball at the origin, which touches a wall once it has gone 2 m along x."""
COASTING = IN_SPACE + "commands: {set: {puck.linear_velocity.x: 1}}\n"
ROVER = "robots: {file: 'bandstand://rover'}\n"


def write(folder, start, text="", name="case.yaml", **others):
    """Write a scenario, the puck's files, and other files such as `code_py`."""
    folder.mkdir(parents=True, exist_ok=True)
    for file, content in {"puck_sdf": PUCK, "space_sdf": SPACE, **others}.items():
        (folder / ".".join(file.rsplit("_", 1))).write_text(dedent(content))
    (folder / name).write_text(start + dedent(text).lstrip("\n"))
    return folder / name


def rows(folder):
    with (folder / "results.csv").open(newline="") as file:
        return list(csv.DictReader(file))
