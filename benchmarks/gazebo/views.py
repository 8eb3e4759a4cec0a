"""The views on which pictures are compared, and the world files that both a Gazebo and bandstand are given for them."""

import math
import re
import xml.etree.ElementTree as ET
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from .cases import HERE, Roots, locate
from .loose_xml import child_of, parse_loosely, write_tree

SEEN = HERE / "seen"
"""The Gazebos' pictures of our own stages."""
FIELD_OF_VIEW = 1.047

Place = Sequence[float]
"""x, y, z, roll, pitch and yaw."""


class Set(NamedTuple):
    """A world, the Gazebo that it was written for, and the places from which it is seen."""

    peer: str
    world: str
    search: Sequence[str]
    views: Mapping[str, Place]
    size: tuple[int, int] = (640, 480)


_AWS = "corpus/aws_small_warehouse/aws_robomaker_small_warehouse_world"
_BURGER, _CLASSIC_BURGER = "corpus/turtlebot3_gz/turtlebot3_gazebo", "corpus/turtlebot3_classic/turtlebot3_gazebo"
_EXAMPLES = "corpus/gz_sim/examples/worlds"
_CLASSIC_SEARCH = (f"{_CLASSIC_BURGER}/models", "corpus/gazebo_models")
_STAGE_VIEWS = {"above": (-3.2, -0.4, 3.4, 0, 0.85, 0.1), "low": (3.4, 2.2, 0.9, 0, 0.3, -2.55)}

REAL = {
    "office": Set(
        "gz",
        "office/world/husarion_office.world",
        ["office/world/models"],
        {"desks": (8.6, -4.9, 1.5, 0, 0.3, -2.2), "kitchen": (10.7, 0.2, 1.6, 0, 0.45, -0.8)}
        | {"meeting": (3.2, -5.6, 1.3, 0, 0.25, -2.1)},
    ),
    "house_gz": Set(
        "gz",
        f"{_BURGER}/worlds/turtlebot3_house.world",
        [f"{_BURGER}/models"],
        {"inside": (-1, 1, 0.9, 0, 0.1, 2.3), "outside": (5, -7, 4, 0, 0.45, 1.9)},
    ),
    "pillars_gz": Set(
        "gz", f"{_BURGER}/worlds/turtlebot3_world.world", [f"{_BURGER}/models"], {"above": (-4, -2, 3, 0, 0.6, 0.45)}
    ),
    "lights": Set("gz", f"{_EXAMPLES}/lights.sdf", [], {"above": (-6, 0, 5, 0, 0.7, 0)}),
    "vehicles": Set("gz", f"{_EXAMPLES}/diff_drive.sdf", [], {"near": (4, -4, 2.5, 0, 0.45, 2.2)}),
    "warehouse": Set(
        "classic",
        f"{_AWS}/worlds/small_warehouse/small_warehouse.world",
        [_AWS, f"{_AWS}/models"],
        {"aisle": (0.6, -8, 0.8, 0, 0, 1.5), "shelves": (0.5, 1, 1.2, 0, 0.1, -0.6)}
        | {"pallets": (0.8, 2, 2.5, 0, 0.35, 2.2), "floor": (-3, -3, 0.2, 0, 0, -0.4)},
    ),
    "cafe": Set(
        "classic",
        "peers/classic/share/gazebo-11/worlds/cafe.world",
        ["models"],
        {"counter": (2, -5, 1.6, 0, 0.1, 1.9), "windows": (0, 2, 1.5, 0, 0.1, -1.3)},
    ),
    "house_classic": Set(
        "classic",
        f"{_CLASSIC_BURGER}/worlds/turtlebot3_house.world",
        _CLASSIC_SEARCH,
        {"inside": (-1, 1, 0.9, 0, 0.1, 2.3)},
    ),
    "robot": Set(
        "classic", "peers/classic/share/gazebo-11/worlds/pr2.world", ["models"], {"near": (2, -1.5, 1.5, 0, 0.35, 2.5)}
    ),
}
STAGES = {
    "stage_gz": Set("gz", "stage/looks/swatches_gz.sdf", [], _STAGE_VIEWS, (320, 240)),
    "stage_lamps": Set("gz", "stage/looks/lamps_gz.sdf", [], _STAGE_VIEWS, (320, 240)),
    "stage_classic": Set("classic", "stage/looks/swatches_classic.sdf", [], _STAGE_VIEWS, (320, 240)),
}
WALK = REAL["warehouse"]._replace(
    views={
        f"{step:02}": (0.6 + 0.5 * math.sin(step / 8), 0.2 * step - 7, 0.8, 0, 0.05, 1.3 + 0.7 * math.sin(step / 9))
        for step in range(60)
    }
)
"""Twelve metres along the warehouse's aisle, looking from side to side."""

_SUN = """<light name="sun" type="directional"><cast_shadows>true</cast_shadows><direction>-0.5 0.1 -0.9</direction>
<diffuse>0.8 0.8 0.8 1</diffuse><specular>0.2 0.2 0.2 1</specular></light>"""
_GROUND = """<model name="ground"><static>true</static><link name="link"><visual name="visual">
<geometry><plane><size>100 100</size></plane></geometry><material><ambient>0.8 0.8 0.8 1</ambient>
<diffuse>0.8 0.8 0.8 1</diffuse><specular>0.8 0.8 0.8 1</specular></material></visual></link></model>"""
_FROM_FUEL = {"Sun": _SUN, "Ground Plane": _GROUND}
"""Stand-ins for the two models that nearly every world takes from Fuel."""
_SYSTEMS = {"physics": "Physics", "sensors": "Sensors"}


def folders(views: Set, roots: Roots) -> list[Path] | None:
    """Return the world's own folder and those that it searches, or None if a root is not given."""
    found = [locate(path, roots) for path in (views.world, *views.search)]
    return [found[0].parent, *found[1:]] if all(found) and found[0].exists() else None


def camera(name: str, size: tuple[int, int], place: Place = (0,) * 6, rate: float = 10) -> str:
    """Return a camera with SDF's defaults and no noise, which in gz-sim publishes on /views/NAME."""
    return f"""<sensor name="{name}" type="camera"><pose>{" ".join(map(str, place))}</pose><topic>views/{name}</topic>
    <always_on>true</always_on><update_rate>{rate}</update_rate><camera><horizontal_fov>{FIELD_OF_VIEW}</horizontal_fov>
    <image><width>{size[0]}</width><height>{size[1]}</height></image><clip><near>0.1</near><far>100</far></clip>
    </camera></sensor>"""


def tripods(views: Set) -> str:
    """Return a model with a camera at each place."""
    cameras = "".join(camera(name, views.size, place) for name, place in views.views.items())
    return f'<model name="views"><static>true</static><link name="link">{cameras}</link></model>'


def staged(
    views: Set, roots: Roots, folder: Path, added: str, *, gravity: bool = False, shadows: bool | None = None
) -> Path:
    """Write the world with some XML added, and return its file.

    Its plugins, sensors, joints and saved state go, and unless asked so does gravity, so that nothing moves. Fuel's
    files are taken from the folders that it searches, and a visual whose mesh is not there is left out. `shadows`
    overrules the scene's.
    """
    search = folders(views, roots)
    tree = parse_loosely(locate(views.world, roots).read_text(errors="replace"))
    world = tree.find("world")
    world.set("name", "default")
    for element in tree.iter():
        if element.tag == "uri" or element.tag.endswith("_map"):
            element.text = _local((element.text or "").strip(), search)
    for parent in list(tree.iter()):
        parent[:] = [_stand_in(child) for child in parent if not _is_left_out(child, search)]
    physics = child_of(world, "physics", name="default", type="ode")
    physics[:] = ET.fromstring(
        "<_><real_time_update_rate>0</real_time_update_rate><real_time_factor>0</real_time_factor></_>"
    )
    child_of(world, "gravity").text = f"0 0 {-9.8 * gravity}"
    if shadows is not None:
        child_of(child_of(world, "scene"), "shadows").text = str(int(shadows))
    for library, name in _SYSTEMS.items() if views.peer == "gz" else ():
        ET.SubElement(world, "plugin", filename=f"gz-sim-{library}-system", name=f"gz::sim::systems::{name}")
    world.extend(ET.fromstring(f"<_>{added}</_>"))
    write_tree(tree, folder / "world.sdf")
    return folder / "world.sdf"


def _local(uri: str, search: Sequence[Path]) -> str:
    if on_fuel := re.fullmatch(r"https://.*/models/([^/]+)/\d+/files/(.*)", uri):
        models = (model for each in search for model in each.iterdir() if model.name.lower() == on_fuel[1])
        return next((f"model://{model.name}/{on_fuel[2]}" for model in models), uri)
    return str(search[0] / uri) if uri and "://" not in uri and (search[0] / uri).exists() else uri


def _stand_in(element: ET.Element) -> ET.Element:
    name = element.findtext("uri", "").rpartition("/models/")[2] if element.tag == "include" else ""
    return ET.fromstring(_FROM_FUEL[name]) if name in _FROM_FUEL else element


def _is_left_out(element: ET.Element, search: Sequence[Path]) -> bool:
    if element.tag in ("visual", "collision") and (uri := element.findtext("geometry/mesh/uri")):
        return not any((folder / uri.rpartition("://")[2]).exists() for folder in search)
    return element.tag in ("plugin", "sensor", "gui", "actor", "joint", "state")
