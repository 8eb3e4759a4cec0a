"""Kernels that fill a row of numbers from a table of what to measure in one model."""

from math import atan2, inf, sqrt
from typing import Any

import mujoco

from bandstand.geometry.pose import Quaternion, Vector
from bandstand.physics.mujoco.c_api import data_at, model_at
from bandstand.physics.mujoco.forces import SPARE_CONTACTS, contact_row_at, kept_contacts_at
from bandstand.physics.mujoco.kernel_records import frame_query_at, geom_at
from bandstand.physics.native import (
    ask_kernel,
    call_kernel,
    copy_doubles,
    doubles,
    ints,
    measure,
    record_reader,
    record_type,
)
from bandstand.physics.readings import OF_FRAMES, OF_LINKS
from bandstand.physics.vectors import (
    composed,
    conjugate,
    cross,
    dot,
    plus,
    quaternion_at,
    rotated,
    store,
    store_quaternion,
    vector_at,
)
from bandstand.support.jit import inlined

KINDS = {name: kind for kind, name in enumerate(("number", "time", *OF_LINKS, "heights", *OF_FRAMES))}
_NUMBER, _TIME, _HEIGHTS = KINDS["number"], KINDS["time"], KINDS["heights"]
_CONTACT_FORCE, _IN_CONTACT = KINDS["contact_force"], KINDS["in_contact"]
_POSE, _POSITION, _ORIENTATION, _RPY = KINDS["pose"], KINDS["position"], KINDS["orientation"], KINDS["rpy"]
_PROJECTED_GRAVITY = KINDS["projected_gravity"]
_LINEAR_VELOCITY, _ANGULAR_VELOCITY = KINDS["linear_velocity"], KINDS["angular_velocity"]
_LINEAR_ACCELERATION, _ANGULAR_ACCELERATION = KINDS["linear_acceleration"], KINDS["angular_acceleration"]
_LOCAL_LINEAR_VELOCITY, _LOCAL_ANGULAR_VELOCITY = KINDS["local_linear_velocity"], KINDS["local_angular_velocity"]
_PLANE, _MESH, _TERRAIN = (int(getattr(mujoco.mjtGeom, f"mjGEOM_{name}")) for name in ("PLANE", "MESH", "HFIELD"))

READING = record_type(
    integers="kind column first count source body free_pose free_twist first_link end_link",
    numbers="offset:3 turn:4 above below",
)
"""One of `KINDS`, of which the `count` numbers from the `first` on go into a row from `column` on.

`source` is the address of plain numbers, the nanoseconds of a step, or the address of a scan's x and y in pairs. A
frame is on a `body`, at an `offset` and a `turn`. If that body is a free base, `free_pose` and `free_twist` are its
addresses in qpos and qvel. The links from `first_link` to before `end_link` are those whose contacts count, or that a
scan does not see.
"""
reading_at = record_reader(READING)


@inlined
def read_all(job: Any, context: Any, address: int, kept: int, table: int, count: int, row: int) -> None:
    """Measure `count` readings into the row at an address. `kept` is that of `MujocoForces.kept`."""
    for index in range(count):
        reading = reading_at(table, index)
        if reading.kind == _NUMBER:
            copy_doubles(reading.source, row + 8 * reading.column, reading.count)
        elif reading.kind == _TIME:
            doubles(row)[reading.column] = context.steps * reading.source / 1e9
        elif reading.kind == _CONTACT_FORCE or reading.kind == _IN_CONTACT:
            contacts = kept_contacts_at(kept, 0)
            if contacts.steps != context.steps:
                contacts.count = ask_kernel(job.gather_contacts, (address, contacts.spare, SPARE_CONTACTS))
                contacts.steps, contacts.table = context.steps, contacts.spare
            force, touches = _contacts(contacts, reading)
            _put_vector(row, reading, 0, force if reading.kind == _CONTACT_FORCE else (1.0 * touches, 0.0, 0.0))
        else:
            query = frame_query_at(context.query, 0)
            if reading.free_pose and reading.kind not in (_HEIGHTS, _LINEAR_ACCELERATION, _ANGULAR_ACCELERATION):
                _measure_on_free_base(query, reading)
            else:
                store(query.offset, 0, vector_at(reading.offset, 0))
                store_quaternion(query.turn, 0, quaternion_at(reading.turn, 0))
                call_kernel(job.measure, (address, reading.body))
            if reading.kind == _HEIGHTS:
                _scan(job, context, reading, row)
            else:
                _put_frame(context, query, reading, row)


@inlined
def _measure_on_free_base(query: Any, reading: Any) -> None:
    """Work out a pose and velocities from the state itself, which spares the kinematics of the whole model."""
    pose, twist, offset = doubles(reading.free_pose), doubles(reading.free_twist), vector_at(reading.offset, 0)
    world_from_body, body_from_frame, spin = quaternion_at(pose, 3), quaternion_at(reading.turn, 0), vector_at(twist, 3)
    velocity = plus(rotated(conjugate(world_from_body), vector_at(twist, 0)), cross(spin, offset), 1.0)
    store(query.position, 0, plus(vector_at(pose, 0), rotated(world_from_body, offset), 1.0))
    store_quaternion(query.quaternion, 0, composed(world_from_body, body_from_frame))
    store(query.linear_velocity, 0, rotated(conjugate(body_from_frame), velocity))
    store(query.angular_velocity, 0, rotated(conjugate(body_from_frame), spin))


@inlined
def _put(row: int, reading: Any, place: int, value: float) -> None:
    """Write the number at a place in a reading's quantity, if it is among those that are wanted."""
    if reading.first <= place < reading.first + reading.count:
        doubles(row)[reading.column + place - reading.first] = value


@inlined
def _put_vector(row: int, reading: Any, place: int, vector: Vector) -> None:
    for axis in range(3):
        _put(row, reading, place + axis, vector[axis])


@inlined
def _put_frame(context: Any, query: Any, reading: Any, row: int) -> None:
    kind, world_from_frame = reading.kind, quaternion_at(query.quaternion, 0)
    if kind in (_POSE, _ORIENTATION):
        for part in range(4):
            _put(row, reading, part + (3 if kind == _POSE else 0), world_from_frame[part])
    if kind in (_POSE, _POSITION):
        vector = vector_at(query.position, 0)
    elif kind == _RPY:
        vector = _roll_pitch_yaw(world_from_frame)
    elif kind == _PROJECTED_GRAVITY:
        down = plus((0.0, 0.0, 0.0), vector_at(context.drop, 0), 1 / context.fall if context.fall else 0.0)
        vector = rotated(conjugate(world_from_frame), down)
    elif kind in (_LINEAR_VELOCITY, _LOCAL_LINEAR_VELOCITY):
        vector = vector_at(query.linear_velocity, 0)
    elif kind in (_ANGULAR_VELOCITY, _LOCAL_ANGULAR_VELOCITY):
        vector = vector_at(query.angular_velocity, 0)
    elif kind == _LINEAR_ACCELERATION:
        vector = vector_at(query.linear_acceleration, 0)
    elif kind == _ANGULAR_ACCELERATION:
        vector = vector_at(query.angular_acceleration, 0)
    else:
        return
    if kind in (_LINEAR_VELOCITY, _ANGULAR_VELOCITY, _LINEAR_ACCELERATION, _ANGULAR_ACCELERATION):
        vector = rotated(world_from_frame, vector)
    _put_vector(row, reading, 0, vector)


@inlined
def _roll_pitch_yaw(quaternion: Quaternion) -> Vector:
    """Do as `Pose.rpy` does."""
    x_axis, y_axis = rotated(quaternion, (1.0, 0.0, 0.0)), rotated(quaternion, (0.0, 1.0, 0.0))
    level = sqrt(x_axis[0] ** 2 + x_axis[1] ** 2)
    if level < 1e-9:
        return 0.0, atan2(-x_axis[2], level), atan2(-y_axis[0], y_axis[1])
    roll = atan2(y_axis[2], rotated(quaternion, (0.0, 0.0, 1.0))[2])
    return roll, atan2(-x_axis[2], level), atan2(x_axis[1], x_axis[0])


@inlined
def _is_among(reading: Any, link: int) -> bool:
    return reading.first_link <= link < reading.end_link  # type: ignore[no-any-return]


@inlined
def _contacts(contacts: Any, reading: Any) -> tuple[Vector, bool]:
    """Return the last step's force on some links, and whether they touched anything."""
    total, touches = (0.0, 0.0, 0.0), False
    for index in range(contacts.count):
        contact = contact_row_at(contacts.table, index)
        pushes, pushed = _is_among(reading, contact.links[0]), _is_among(reading, contact.links[1])
        if pushes or pushed:
            total, touches = plus(total, vector_at(contact.force, 0), 1.0 * pushed - pushes), True
    return total, touches


@inlined
def _scan(job: Any, context: Any, reading: Any, row: int) -> None:
    """Cast a ray down at each point, against each geom whose bounding sphere it passes through."""
    model, probe, query = model_at(context.model, 0), data_at(context.probe, 0), frame_query_at(context.query, 0)
    (x, y, z), points, heights = (
        vector_at(query.position, 0),
        doubles(reading.source),
        doubles(row + 8 * reading.column),
    )
    ahead_x, ahead_y, _ = rotated(quaternion_at(query.quaternion, 0), (1.0, 0.0, 0.0))
    level, widest = sqrt(ahead_x**2 + ahead_y**2), 0.0
    cosine, sine = (ahead_x / level, ahead_y / level) if level > 1e-9 else (1.0, 0.0)
    for point in range(reading.count):
        heights[point] = reading.below
        widest = max(widest, points[2 * point] ** 2 + points[2 * point + 1] ** 2)
    for geom in range(model.ngeom):
        link, centre = geom_at(context.geoms, geom).link, vector_at(doubles(probe.geom_xpos), 3 * geom)
        radius = inf if ints(model.geom_type)[geom] == _PLANE else doubles(model.geom_rbound)[geom]
        apart = (centre[0] - x, centre[1] - y, 0.0)
        if link < 0 or _is_among(reading, link) or sqrt(dot(apart, apart)) > radius + sqrt(widest):
            continue
        for point in range(reading.count):
            forward, left = points[2 * point], points[2 * point + 1]
            start = (x + cosine * forward - sine * left, y + sine * forward + cosine * left, z + reading.above)
            if (start[0] - centre[0]) ** 2 + (start[1] - centre[1]) ** 2 <= radius**2:
                heights[point] = min(heights[point], _drop(job, context, geom, start) - reading.above)


@inlined
def _drop(job: Any, context: Any, geom: int, start: Vector) -> float:
    """Return how far down from a point a geom's surface is: zero from inside it, and infinity for a miss."""
    model, probe, ray = model_at(context.model, 0), data_at(context.probe, 0), context.query
    kind, place, axes = ints(model.geom_type)[geom], probe.geom_xpos + 24 * geom, probe.geom_xmat + 72 * geom
    if kind == _PLANE:  # MuJoCo's rays miss a plane beyond its drawn size, where bodies still stand on it
        normal = doubles(axes)[2], doubles(axes)[5], doubles(axes)[8]
        over = dot(plus(start, vector_at(doubles(place), 0), -1.0), normal)
        return 0.0 if over < 0 else over / normal[2] if normal[2] > 0 else inf
    store(doubles(ray), 0, start)
    store(doubles(ray), 3, (0.0, 0.0, -1.0))
    if kind in (_MESH, _TERRAIN):
        function = context.mj_rayMesh if kind == _MESH else job.mj_rayHfield
        met = measure(function, (context.model, context.probe, geom, ray, ray + 24, ray + 48))
    else:
        met = measure(context.mju_rayGeom, (place, axes, model.geom_size + 24 * geom, ray, ray + 24, kind, ray + 48))
    return inf if met < 0 else 0.0 if doubles(ray)[8] < 0 else met
