"""Spawning, deleting, listing and moving models, as ``simulation_interfaces`` and ``gazebo_msgs`` ask for it."""

import re
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

import numpy as np

from bandstand.bridges.ros2.naming import is_legal
from bandstand.bridges.ros2.publishers import now
from bandstand.bridges.ros2.services import Refusal
from bandstand.bridges.ros2.session import BridgeSession, check_magnitudes
from bandstand.bridges.spawning import Spawned, as_classic_places, as_gz_places, exactly_at, free_name, spawn_reporting
from bandstand.core.entities import FARTHEST, reference_motion
from bandstand.core.handles.frame import Frame
from bandstand.core.handles.model import Model
from bandstand.formats.markup import first_tag
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.messages import Header, Twist, Vector3
from bandstand.messages import Pose as PoseMessage
from bandstand.messages.classes import message_class
from bandstand.scene.shapes import Plane
from bandstand.scene.triangles import bounds
from bandstand.support.errors import Findings, InputError, suggest

UNSUPPORTED, OK, NOT_FOUND, INCORRECT_STATE, FAILED = 0, 1, 2, 3, 4
NAME_NOT_UNIQUE, NAME_INVALID, NO_RESOURCE, NAMESPACE_INVALID, PARSE_ERROR, INVALID_POSE = 101, 102, 104, 105, 106, 109

LONGEST_NAME = 200

_NO_BOUNDS, _BOX, _SPHERE = 0, 1, 3
_ROBOT, _DYNAMIC_OBJECT, _STATIC_OBJECT = 1, 4, 5
_CLASSES = {"alpha": "A-Za-z", "digit": "0-9", "alnum": "A-Za-z0-9", "upper": "A-Z", "lower": "a-z", "space": r"\s"}


def done(service: str, **fields: Any) -> Any:
    """Return the response of a service of ``simulation_interfaces`` that has succeeded."""
    result = message_class("simulation_interfaces/msg/Result")(OK)
    return message_class(f"simulation_interfaces/srv/{service}_Response")(result=result, **fields)


class EntityServices:
    """The handlers of the services that act on models. Each takes a request and returns its response.

    Args:
        session: The bridge's shared state.
        texts: Gets the URDF of each robot that is spawned from such text, by the model's name.
    """

    def __init__(self, session: BridgeSession, texts: dict[str, str]) -> None:
        self._session, self._sim, self._texts = session, session.sim, texts

    def spawn(self, request: Any) -> Any:
        """Answer ``simulation_interfaces/SpawnEntity``, from a URI or from text."""
        if not (request.uri or request.resource_string):
            raise Refusal("there is nothing to spawn. Give a uri or a resource_string.", NO_RESOURCE)
        source = request.uri or _xml(request.resource_string)
        source = url2pathname(urlparse(source).path) if source.startswith("file://") else source
        pose = self._placed(request.initial_pose.pose, request.initial_pose.header.frame_id)
        name, namespace = self._named(request.name, request.entity_namespace, rename=request.allow_renaming)
        placing = {"place": as_gz_places(self._sim, name, pose, rename=request.allow_renaming)}
        spawned = self._spawn(
            source, namespace, placing if self._session.as_gazebo else {"name": name or None, "pose": pose}
        )
        response = done("SpawnEntity", entity_name=spawned.model.name)
        response.result.error_message = "\n".join(spawned.lines)
        return response

    def spawn_classic(self, request: Any, *, ros_1: bool = False) -> Any:
        """Answer ``gazebo_msgs/SpawnEntity`` or ROS 1's like of it, for which the frame ``map`` is the world."""
        pose = reference_motion(self._sim, request.reference_frame).pose @ self._placed(request.initial_pose, "")
        name, namespace = self._named(request.name, request.robot_namespace, rename=False)
        if self._session.as_gazebo:
            place = as_classic_places(name, pose, request.robot_namespace, ros_1=ros_1)
            spawned = self._spawn(_xml(request.xml), "", {"place": place})
        else:
            spawned = self._spawn(_xml(request.xml), namespace, {"place": exactly_at(name, pose)})
        return message_class("gazebo_msgs/srv/SpawnEntity_Response")(True, spawned.answer)

    def delete(self, request: Any) -> Any:
        """Answer ``simulation_interfaces/DeleteEntity``."""
        self._sim.remove(self._model(request.entity))
        return done("DeleteEntity")

    def delete_classic(self, request: Any) -> Any:
        """Answer ``gazebo_msgs/DeleteEntity``, for a model or a light."""
        self._sim.remove(request.name if request.name in self._sim.lights else self._model(request.name))
        return message_class("gazebo_msgs/srv/DeleteEntity_Response")(True, f"Deleted {request.name!r}.")

    def names(self, request: Any) -> Any:
        """Answer ``GetEntities`` with the names of the models that pass its filters."""
        return done("GetEntities", entities=list(self._matching(request.filters)))

    def names_classic(self, _: Any) -> Any:
        """Answer ``gazebo_msgs/GetModelList``."""
        response = message_class("gazebo_msgs/srv/GetModelList_Response")
        return response(Header(now(self._session)), list(self._sim.models), True)

    def states(self, request: Any) -> Any:
        """Answer ``GetEntitiesStates`` with the pose and motion, in the world, of each model that passes."""
        models = self._matching(request.filters)
        return done("GetEntitiesStates", entities=list(models), states=list(map(self._state, models.values())))

    def state(self, request: Any) -> Any:
        """Answer ``GetEntityState`` for a model, or for a frame with a scoped name."""
        return done("GetEntityState", state=self._state(self._frame(request.entity)))

    def set_state(self, request: Any) -> Any:
        """Answer ``SetEntityState``: give a model a pose and a twist, both in the header's frame."""
        model, state = self._model(request.entity), request.state
        pose, twist = self._placed(state.pose, state.header.frame_id), (state.twist.linear.xyz, state.twist.angular.xyz)
        check_magnitudes(state.twist, "twist")
        if model.static and np.any(twist):
            raise InputError(f"{model.name!r} is static, so it cannot be given a velocity.")
        axes, before = self._reference(state.header.frame_id).rotation, model.pose
        model.set_pose(pose)
        try:
            if np.any(twist):
                model.set_velocity(axes @ twist[0], axes @ twist[1])
        except InputError:
            model.set_pose(before)
            raise
        return done("SetEntityState")

    def _named(self, name: str, namespace: str, *, rename: bool) -> tuple[str, str]:
        sim = self._sim
        if "::" in name or name == "world" or len(name) > LONGEST_NAME:
            raise Refusal(f"a name cannot be 'world', hold '::' or pass {LONGEST_NAME} characters.", NAME_INVALID)
        if name in sim.models and not rename:
            raise Refusal(f"there is already a model named {name!r}. Choose another name.", NAME_NOT_UNIQUE)
        if not is_legal(namespace):
            raise Refusal(f"ROS does not allow the namespace {namespace[:LONGEST_NAME]!r}.", NAMESPACE_INVALID)
        return free_name(sim, name, 1) if name in sim.models else name, namespace.strip("/")

    def _spawn(self, source: str, namespace: str, placing: dict[str, Any]) -> Spawned:
        try:
            spawned = spawn_reporting(self._sim, source, namespace=namespace, **placing)
        except InputError as error:
            raise Refusal(str(error), PARSE_ERROR) from None
        self._texts.pop(spawned.model.name, None)
        if source.startswith("<") and first_tag(source) == "robot" and "<xacro:" not in source:
            self._texts[spawned.model.name] = source
        return spawned

    def _model(self, name: str) -> Model:
        if name not in (models := self._sim.models):
            raise Refusal(
                f"there is no model {name[:LONGEST_NAME]!r}. {suggest(name[:LONGEST_NAME], models)}", NOT_FOUND
            )
        return models[name]

    def _frame(self, name: str) -> Frame:
        try:
            return self._sim.frame(name[: 2 * LONGEST_NAME]) if "::" in name else self._model(name)
        except InputError as error:
            raise Refusal(error.message, NOT_FOUND) from None

    def _reference(self, frame: str) -> Pose:
        return IDENTITY if frame in ("", "world") else self._frame(frame).pose

    def _placed(self, pose: PoseMessage, frame: str) -> Pose:
        position, turn = pose.position.xyz, pose.orientation
        wxyz = (turn.w, turn.x, turn.y, turn.z)
        if not (np.abs(position).max() <= FARTHEST and 1e-6 < np.abs(wxyz).max() < 1e6):
            raise Refusal(f"a pose needs a position within {FARTHEST:g} m and a quaternion of length 1.", INVALID_POSE)
        return self._reference(frame) @ Pose(position, wxyz)

    def _state(self, frame: Frame) -> Any:
        motion = frame.relative_to(None)
        vectors = [Vector3(*each.tolist()) for each in motion[1:]]
        return message_class("simulation_interfaces/msg/EntityState")(
            Header(now(self._session), "world"),
            PoseMessage.from_pose(motion.pose),
            Twist(*vectors[:2]),
            message_class("geometry_msgs/msg/Accel")(*vectors[2:]),
        )

    def _matching(self, filters: Any) -> dict[str, Model]:
        check_magnitudes(filters)
        if filters.tags.tags or filters.bounds.type not in (_NO_BOUNDS, _BOX, _SPHERE):
            raise Refusal("models have no tags, and bounds must be a box or a sphere.", UNSUPPORTED)
        if filters.bounds.type != _NO_BOUNDS and len(filters.bounds.points) != 2:
            raise InputError("the bounds of a box or a sphere are two points.")
        pattern, categories = _pattern(filters.filter), {each.category for each in filters.categories}
        running = {name.partition("::")[0] for name in self._sim.plugins}
        return {
            name: model
            for name, model in self._sim.models.items()
            if pattern.search(name[:LONGEST_NAME])
            and (not categories or _category(model, running) in categories)
            and (filters.bounds.type == _NO_BOUNDS or _overlaps(model, filters.bounds))
        }


def _xml(text: str) -> str:
    text = text.lstrip("\ufeff \t\r\n")
    if not text.startswith("<"):
        raise Refusal("the description must be the text of an SDF, URDF or MJCF file.", PARSE_ERROR)
    return text


def _pattern(text: str) -> re.Pattern[str]:
    """Compile a filter, unless matching it could take long enough to hold up the simulation."""
    repeats, choices = (len(re.findall(signs, text)) for signs in ("[*+{]", "[(?]"))
    if len(text) > LONGEST_NAME or repeats > 3 or choices > 4 or re.search(r"\)[*+{]|\\\d|\(\?|\{\d{4}", text):
        raise Refusal("a filter may have 3 repeats and 4 groups or options, and cannot repeat a group.", UNSUPPORTED)
    try:
        return re.compile(re.sub(r"\[:(\w+):\]", lambda found: _CLASSES.get(found[1], found[0]), text))
    except re.error as error:
        raise InputError(f"the filter is no regular expression: {error}.") from None


def _category(model: Model, running: set[str]) -> int:
    return _STATIC_OBJECT if model.static else _ROBOT if model.name in running else _DYNAMIC_OBJECT


def _overlaps(model: Model, region: Any) -> bool:
    """Whether a box or sphere meets the upright box round any of a model's collisions, or any of its planes."""
    first, second = (np.array(each.xyz) for each in region.points)
    sphere = region.type == _SPHERE
    centre, half = (first, np.zeros(3)) if sphere else ((first + second) / 2, np.abs(first - second) / 2)
    radius = second[0] if sphere else 0.0
    for link in model.links.values():
        for collision in link.description.collisions:
            pose = link.pose @ collision.pose
            if isinstance(collision.shape, Plane):
                normal = pose.rotation @ collision.shape.normal
                gap = normal @ (centre - pose.position) - np.abs(normal) @ half
            else:
                lower, upper = bounds(collision.shape, collision.source, Findings())
                reach = np.abs(pose.rotation) @ (upper - lower) / 2 + half
                gap = np.linalg.norm(np.maximum(np.abs(pose.apply((lower + upper) / 2) - centre) - reach, 0))
            if gap <= radius:
                return True
    return False
