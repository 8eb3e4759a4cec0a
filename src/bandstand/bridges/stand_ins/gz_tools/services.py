"""`GzServices`: the services on Gazebo's transport, for ``gz service`` and for the bridges that show them in ROS."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bandstand.bridges.connection import LocalConnection
from bandstand.bridges.ros2.routes import ServiceRoute
from bandstand.bridges.ros2.services import Handler
from bandstand.bridges.ros2.session import side_of
from bandstand.bridges.stand_ins.gz_tools.entities import Entities
from bandstand.bridges.stand_ins.gz_tools.requests import ADDRESS, Waiting, lines, parsed
from bandstand.bridges.stand_ins.gz_tools.scene import scene_fields, world_sdf
from bandstand.bridges.stand_ins.gz_tools.world_control import WorldControl
from bandstand.bridges.stand_ins.gz_tools.world_edits import WorldEdits
from bandstand.core.simulation import Simulation
from bandstand.core.topic_names import absolute
from bandstand.messages.classes import message_class
from bandstand.messages.gz.printing import as_text
from bandstand.messages.gz.schema import Fields, type_named
from bandstand.messages.gz.translation import to_gz
from bandstand.support.errors import Error, InputError, suggest

_TIMED_OUT = "Service call timed out"
_OF_PLUGINS = {
    "std_srvs/srv/SetBool": ("Boolean", "Empty"),
    "std_srvs/srv/Empty": ("Empty", "Empty"),
    "std_srvs/srv/Trigger": ("Empty", "Boolean"),
    "bandstand_msgs/srv/SetString": ("StringMsg", "Boolean"),
    "bandstand_msgs/srv/SetStrings": ("StringMsg_V", "Boolean"),
    "bandstand_msgs/srv/TellStrings": ("StringMsg_V", "Empty"),
}
"""The request and the reply that stand for each type of a plugin's service."""

_IN_ROS: dict[str, tuple[str, Callable[[Any], Fields]]] = {
    "ControlWorld": ("control", lambda request: to_gz(request.world_control, "WorldControl")),
    "SpawnEntity": ("create", lambda request: to_gz(request.entity_factory, "EntityFactory")),
    "DeleteEntity": ("remove", lambda request: to_gz(request.entity, "Entity")),
    "SetEntityPose": ("set_pose", lambda request: to_gz(request.pose, "Pose") | to_gz(request.entity, "Entity")),
}
"""For each service of ``ros_gz_interfaces``: the world's service that it stands for, and the request for that."""


class GzService(NamedTuple):
    """The types of a service, and what answers it. An answer of None stands for ``data: true``."""

    request: str
    reply: str
    answer: Callable[[Fields], Fields | None]


class GzServices:
    """Serves the world and its plugins. `changed` is called when models may have come or gone."""

    def __init__(
        self,
        sim: Simulation,
        entities: Entities,
        control: WorldControl,
        waiting: Waiting,
        changed: Callable[[], object],
    ) -> None:
        self._sim, self._entities, self._control, self._edits = sim, entities, control, WorldEdits(sim, entities)
        self._waiting, self._changed = waiting, changed
        self._world = f"/world/{sim.runtime.layout.world.name}"

    def serve(self, connection: LocalConnection) -> None:
        """Answer ``gz service``."""
        request = connection.greeting
        name = absolute(request["service"] or "")
        if request["command"] == "list":
            connection.say("out", lines(sorted(self._offered(connection))))
        elif request["command"] == "info":
            connection.say("out", _info(name, self._offered(connection).get(name), request["package"]))
        else:
            call, give_up = partial(self._call, name, connection), partial(self._give_up, name, connection)
            self._waiting.add(connection, call, request["left"], give_up)
            return
        connection.finish()

    def handler_of(self, route: ServiceRoute) -> Handler:
        """Return what answers one of the world's services in ROS, or raise an `InputError`."""
        kind = route.type.removeprefix("ros_gz_interfaces/srv/")
        if kind not in _IN_ROS:
            raise InputError(f"a bridge carries no service of the type {route.type}. {suggest(kind, _IN_ROS)}")
        name, fields_of = f"{self._world}/{_IN_ROS[kind][0]}", _IN_ROS[kind][1]
        if absolute(route.name).removesuffix("/blocking") != name:
            raise InputError(f"the simulation has no such service. Its {kind} is {name}.")
        service = self._offered(None)[name]

        def handle(request: Any) -> Any:
            self._answer(service, fields_of(request))
            return message_class(f"{route.type}_Response")(True)

        return handle

    def _offered(self, caller: LocalConnection | None) -> dict[str, GzService]:
        """A `caller` on the control socket is the user. Without one, the request comes from the network."""
        sim, edits, control, create = self._sim, self._edits, self._control, partial(self._create, caller)
        commands: dict[str, tuple[str, Callable[[Fields], None]]] = {
            "create": ("EntityFactory", lambda request: create([request])),
            "create_multiple": ("EntityFactory_V", lambda request: create(request.get("data", []))),
            "remove": ("Entity", edits.remove),
            "set_pose": ("Pose", lambda request: edits.set_poses([request])),
            "set_pose_vector": ("Pose_V", lambda request: edits.set_poses(request.get("pose", []))),
            "set_physics": ("Physics", control.set_physics),
            "set_spherical_coordinates": ("SphericalCoordinates", edits.set_location),
            "light_config": ("Light", edits.set_light),
            "visual_config": ("Visual", edits.set_visual),
            "enable_collision": ("Entity", partial(edits.switch_collision, on=True)),
            "disable_collision": ("Entity", partial(edits.switch_collision, on=False)),
        }
        offered = {
            f"{self._world}/{name}{form}": GzService(kind, "Boolean", answer)
            for name, (kind, answer) in commands.items()
            for form in ("", "/blocking")
        }
        offered |= {
            "/gazebo/worlds": GzService("Empty", "StringMsg_V", lambda _: {"data": [sim.runtime.layout.world.name]}),
            "/server_control": GzService("ServerControl", "Boolean", control.stop),
            f"{self._world}/control": GzService("WorldControl", "Boolean", control.control),
            f"{self._world}/scene/info": GzService("Empty", "Scene", lambda _: scene_fields(sim, self._entities)),
            f"{self._world}/generate_world_sdf": GzService(
                "SdfGeneratorConfig", "StringMsg", lambda _: {"data": world_sdf(sim)}
            ),
        }
        for name, kind in sim.services.items():
            if kind.ros_type in _OF_PLUGINS and side_of(sim, sim.runtime.service_owner(name)) != "ros":
                offered[name] = GzService(*_OF_PLUGINS[kind.ros_type], partial(self._call_plugin, name))
        return offered

    def _create(self, caller: LocalConnection | None, requests: list[Fields]) -> None:
        for request in requests:
            findings = self._edits.create(request, Path(caller.greeting["folder"]) if caller else None)
            if caller and findings:
                caller.say("warning", "\n".join(findings))

    def _call_plugin(self, name: str, request: Fields) -> Fields:
        response = self._sim.call(name, {"data": request["data"]} if "data" in request else None)
        return {"data": getattr(response, "success", True)}

    def _answer(self, service: GzService, request: Fields) -> Fields:
        before = self._sim.runtime.structure
        try:
            reply = service.answer(request)
        finally:
            if self._sim.runtime.structure is not before:
                self._changed()
        return {"data": True} if reply is None else reply

    def _call(self, name: str, connection: LocalConnection) -> bool:
        request = connection.greeting
        if not (service := self._offered(connection).get(name)):
            return False
        fields = parsed("request", request["reqtype"] or service.request, request["req"])[1]
        if _types(request, service) != service[:2]:
            package = request["package"]
            wanted = f"--reqtype {package}.{service.request} --reptype {package}.{service.reply}"
            raise InputError(f"{name} takes {wanted}.\n{_TIMED_OUT}")
        try:
            reply = self._answer(service, fields)
        except Error as error:
            connection.say("error", f"{name} refuses: {error}")
            reply = {}
        if service.reply != "Empty":
            connection.say("out", f"{as_text(service.reply, reply)}\n")
        return True

    def _give_up(self, name: str, connection: LocalConnection) -> None:
        connection.say("warning", f"there is no service {name}. {suggest(name, self._offered(connection))}")
        connection.say("info", _TIMED_OUT)


def _types(request: Mapping[str, Any], service: GzService) -> tuple[str, str]:
    return type_named(request["reqtype"] or service.request), type_named(request["reptype"] or service.reply)


def _info(name: str, service: GzService | None, package: str) -> str:
    if not service:
        return f"No service providers on service [{name}]\n"
    title = "Service providers [Address, Request Message Type, Response Message Type]:"
    return lines((title, f"  {ADDRESS}, {package}.{service.request}, {package}.{service.reply}"))
