"""Objects that an arm knows only from a pose or a point cloud. Nothing here reads where their models are."""

from contextlib import suppress
from dataclasses import replace
from itertools import product
from math import atan2, inf, pi
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import IDENTITY, Array, Pose, as_pose
from bandstand.manipulation.gripper_geometry import Cup, Fingers
from bandstand.manipulation.move_group import MoveGroup
from bandstand.manipulation.planning.collision_geoms import DIRECTIONS
from bandstand.manipulation.planning.scene import PlanningScene
from bandstand.manipulation.results import ManipulationError, SeenObject
from bandstand.manipulation.segmentation import find_boxes
from bandstand.messages import PointCloud, PointCloud2
from bandstand.scene.triangles import surface
from bandstand.sensors.base import SensorPlugin
from bandstand.sensors.cameras.base import Camera
from bandstand.sensors.cameras.warping import OPTICAL
from bandstand.support.arguments import bounded, brief, vector
from bandstand.support.errors import Findings, InputError
from bandstand.support.phrases import counted

DENSITY, FRICTION = 1000.0, 0.5
"""What a seen object is taken to have, for the force of its grip: it is as heavy as water, and fairly smooth."""

_PADDING = 0.012
"""How far from the robot's shapes, in metres, a point is still on the robot."""
_MOST_POINTS = 150_000
_FLAT, _TALLEST = 0.2, 0.3
"""The share of its width under which a box shows only an object's top, and the metres that the object may be high."""
_NEAR = 0.01
_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


def corners(seen: SeenObject) -> Array:
    """Return the eight corners of a seen object, in the world."""
    return seen.pose.apply(_CORNERS * seen.size)


def contains(seen: SeenObject | None, point: Array) -> bool:
    """Return whether a point of the world is inside a seen object."""
    return seen is not None and bool((np.abs(seen.pose.inverse().apply(point)) < np.divide(seen.size, 2)).all())


def is_cloud(value: Any) -> bool:
    """Return whether an argument is a cloud's message or many points, where four rows of four are a pose."""
    if isinstance(value, list | tuple) and len(value) and np.ndim(value[0]) == 1:
        return len(value[0]) == 3
    dimensions: tuple[int, ...] = value.shape if isinstance(value, np.ndarray) else ()
    return isinstance(value, PointCloud | PointCloud2) or (len(dimensions) > 1 and dimensions[-1] == 3)


def world_from(move_group: MoveGroup, frame: Any, message: Any = None) -> Pose:
    """Return the pose of the `frame` that the user gives, by name or as a pose, or else of a message's own."""
    if frame is not None and not isinstance(frame, str):
        return frame.pose if hasattr(frame, "motion") else as_pose(frame, "frame=")
    name = getattr(getattr(message, "header", None), "frame_id", "") if frame is None else frame
    if name in ("", "world"):
        return IDENTITY
    sim, own = move_group.sim, f"{move_group.model.name}::"
    found = _sensor_frames(sim, name, of_cloud=isinstance(message, PointCloud | PointCloud2))
    if not found:
        layout, tail = sim.runtime.layout, name.strip("/").replace("/", "::")
        known = (*layout.link_index, *layout.frames, *layout.sensors, *layout.models)
        found = {each: sim.frame(each).pose for each in known if each == tail or each.endswith(f"::{tail}")}
    poses = {pose for each, pose in found.items() if each.startswith(own)} or set(found.values())
    if len(poses) != 1:
        problem = f"{', '.join(found)} all have the frame" if found else "no sensor or link has the frame"
        raise InputError(f"{problem} {name!r}. Give frame=, as a scoped name or as its pose in the world.")
    return poses.pop()


def _sensor_frames(sim: Simulation, frame: str, *, of_cloud: bool) -> dict[str, Pose]:
    """Return where each sensor that names a frame in its headers has that frame now."""
    found = {}
    for name, plugin in sim.plugins.items():
        if isinstance(plugin, SensorPlugin) and frame in plugin.header_frames:
            sensor_from_frame = plugin.header_frames[frame]
            if of_cloud and isinstance(plugin, Camera):  # gz-sim's has x forward, whatever it is labelled
                outlet = next((each for each in plugin.outlets if each.frame_id == frame), plugin.outlets[0])
                imager = plugin.imagers[0]
                sensor_from_frame = imager.view.pose @ OPTICAL @ plugin.frame_from_optical(outlet, imager).inverse()
            found[name] = plugin.frame.pose @ sensor_from_frame
    return found


def objects_in(move_group: MoveGroup, cloud: Any, frame: Any) -> list[SeenObject]:
    """Return the objects in a cloud that are within the arm's reach and are no furniture, the nearest first."""
    try:
        points = np.asarray(cloud, float).reshape(-1, 3) if is_cloud(cloud) else None
    except (TypeError, ValueError):
        points = None
    if points is None:
        raise InputError(f"a cloud is a PointCloud2 with x, y and z, or n×3 numbers, not {brief(cloud)}.")
    scene, hand = move_group.scene(), move_group.hand
    points = world_from(move_group, frame, cloud).apply(points[np.isfinite(points).all(axis=1)])
    base = scene.segments.offsets[0, :3, 3]
    reach = inf if scene.robot.chain.slides.any() else scene.reach
    points = points[np.linalg.norm(points - base, axis=1) < 1.25 * reach]
    points = points[:: len(points) // _MOST_POINTS + 1]
    stroke = hand.stroke if isinstance(hand, Fingers) else 0.0
    # A wall or a table is large in two directions.
    largest = 3 * stroke or scene.reach / 3
    found = [
        each
        for each in find_boxes(_off_the_robot(move_group, scene, points), stroke)
        if sorted(each.size)[1] <= largest and np.linalg.norm(each.pose.position - base) < reach
    ]
    found = [_reaching_down(move_group, scene, each) if each.size[2] < _FLAT * each.size[1] else each for each in found]
    return sorted(found, key=lambda each: float(np.linalg.norm(each.pose.position - base)))


def _off_the_robot(move_group: MoveGroup, scene: PlanningScene, points: Array) -> Array:
    """Return points without those on the robot's visuals, which a camera sees, or on its collisions."""
    geometry, placed = scene.robot.geometry, scene.robot.chain.layout.links
    for link in move_group.links_of(move_group.model):
        parts = [(geometry.poses[geom], geometry.corners(geom)) for geom in geometry.of([link])]
        with suppress(InputError):  # a visual that cannot be read is not drawn either
            for each in placed[link].link.visuals:
                parts.append((each.pose.matrix, surface(each.shape, each.source, Findings())[0]))
        if parts:
            vertices = np.vstack([each @ pose[:3, :3].T + pose[:3, 3] for pose, each in parts])
            points = np.delete(points, _near_hull(points, scene.links[link], vertices, _PADDING), axis=0)
    return points


def _near_hull(points: Array, pose: Array, vertices: Array, padding: float) -> NDArray[np.intp]:
    """Return the indices of the points that are within about some metres of the hull of vertices at a 4×4 pose."""
    local = (points - pose[:3, 3]) @ pose[:3, :3]
    lower, upper = vertices.min(axis=0, initial=inf) - padding, vertices.max(axis=0, initial=-inf) + padding
    if not len(boxed := np.flatnonzero(((lower <= local) & (local <= upper)).all(axis=1))):
        return boxed
    reaches = np.array([np.max(vertices @ each) for each in DIRECTIONS])
    return np.asarray(boxed[(local[boxed] @ DIRECTIONS.T <= reaches + padding).all(axis=1)])


def chosen(found: list[SeenObject], at: Array | None, hand: Fingers | Cup) -> SeenObject:
    """Return the object that is nearest to a point, or without one the only object that the hand can take."""
    if not found:
        raise ManipulationError("not_found", "the cloud shows no object within reach. Check its frame and the view.")
    if at is not None:
        return min(found, key=lambda each: float(np.linalg.norm(each.pose.position - at)))
    fitting = [each for each in found if isinstance(hand, Cup) or each.size[1] <= hand.stroke] or found[:1]
    if len(fitting) > 1:
        places = ", ".join("({:.3f}, {:.3f}, {:.3f})".format(*each.pose.xyz) for each in fitting[:5])
        raise InputError(
            f"the cloud shows {counted(len(fitting), 'object')}, at {places}{', ...' * (len(fitting) > 5)}. "
            "Give a point of one in at=, or pick one of what arm.find(cloud) returns."
        )
    return fitting[0]


def at_pose(move_group: MoveGroup, hand: Fingers | Cup, target: Any, size: Any, frame: Any) -> SeenObject:
    """Return the object with its centre at a pose, which may be stamped. Without a `size`, it is half a stroke wide."""
    inner = getattr(target, "pose", target) if hasattr(target, "header") else target
    pose = world_from(move_group, frame, target) @ as_pose(inner, "what is to be picked, if no model or cloud,")
    scene = move_group.scene()
    if size is not None:
        x, y, z = (bounded(side, "each side in size=", above=0, at_most=100) for side in vector(size, "size="))
        seen = SeenObject(pose, (x, y, z))
    elif isinstance(hand, Cup):
        raise InputError("a cup must be told where the object's surface is. Give size= with the pose.")
    else:
        seen = SeenObject(pose, (hand.stroke / 2,) * 3)
        above = pose.xyz[2] - _support_of(move_group, scene, seen)
        sides = np.array(seen.size)
        sides[np.abs(pose.rotation[2]).argmax()] = 2 * above if 0 < above < _TALLEST / 2 else hand.stroke / 2
        seen = SeenObject(pose, vector(sides, "the size"))
    # An estimate that has it sunk into its support is too low.
    sunk = _support_of(move_group, scene, seen) - corners(seen)[:, 2].min()
    return replace(seen, pose=Pose((0, 0, sunk)) @ pose) if sunk > 0 else seen


def doubles_of(move_group: MoveGroup, scene: PlanningScene, seen: SeenObject) -> list[int]:
    """Return the links of the loose models that a seen object stands for, so that the planner does not avoid them."""
    geometry, tree, own = scene.robot.geometry, scene.robot.chain.tree, move_group.links_of(move_group.model)
    found, box_from_world = set[str](), seen.pose.inverse()
    for geom, link in enumerate(geometry.links[:-1].tolist()):
        if link not in own and link not in tree.grounded:
            pose = scene.links[link] @ geometry.poses[geom]
            middle = pose[:3] @ (*geometry.box_centres[geom], 1.0)
            inside = (np.abs(box_from_world.apply(middle)) <= np.divide(seen.size, 2) + _NEAR / 2).all()
            if inside or len(_near_hull(seen.pose.position[None], pose, geometry.corners(geom), _NEAR / 10)):
                found.add(tree.layout.links[link].model)
    return move_group.links_of(sorted(found))


def as_gripped(seen: SeenObject, hand: Fingers, positions: Array) -> SeenObject:
    """Return an object, in the hand's frame, as two pads leave it: square to them, and filling their gap."""
    if len(hand.directions) > 2:
        return seen
    axes = seen.pose.rotation.T
    pinched = int(np.abs(axes[:, 1]).argmax())
    turn = (atan2(axes[pinched, 0], axes[pinched, 1]) + pi / 2) % pi - pi / 2
    x, _, z = seen.pose.xyz
    pose = Pose((x, hand.middle_at(positions), z), (Pose.from_xyz_rpy(yaw=turn) @ seen.pose).wxyz)
    sides = np.array(seen.size)
    sides[pinched] = max(hand.width_at(positions), 0.001)
    return SeenObject(pose, vector(sides, "the size"))


def _support_of(move_group: MoveGroup, scene: PlanningScene, seen: SeenObject) -> float:
    skipped = move_group.links_of(move_group.model) + doubles_of(move_group, scene, seen)
    return scene.robot.geometry.level_beneath(seen.pose.position, scene.links, skipped)


def _reaching_down(move_group: MoveGroup, scene: PlanningScene, top: SeenObject) -> SeenObject:
    """Return a box of which only the top was seen, as high as it must be to rest on what is beneath it."""
    (x, y, z), (length, width, thickness) = top.pose.xyz, top.size
    height = z + thickness / 2 - _support_of(move_group, scene, top)
    if not thickness < height < _TALLEST:
        return top
    return SeenObject(Pose((x, y, z + (thickness - height) / 2), top.pose.wxyz), (length, width, height))
