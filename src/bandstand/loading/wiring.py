"""Which sensor or plugin serves each element of a description, and with what settings."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from bandstand.core.plugin import Blueprint
from bandstand.core.plugin_manager import Member
from bandstand.core.spelling import Spelling
from bandstand.core.topic_names import TopicResolver, ros_names
from bandstand.formats.export.names import UniqueNames
from bandstand.formats.settings import read_settings
from bandstand.loading.catalogue import ADDED_MASS, CONTROLLER_MANAGER, sensor_class, sensor_types, stock_class
from bandstand.loading.matching import fate, match_stock, why_not
from bandstand.loading.user_code import UserPlugins, names_user_code
from bandstand.scene.dialect import gazebo_of
from bandstand.scene.layout import WORLD_INDEX, Layout, PlacedModel, PlacedSensor, scoped
from bandstand.scene.model import PluginRequest, SensorDescription
from bandstand.sensors.base import DEFAULT_TOPICS, Outlet, SensorPlugin
from bandstand.support.errors import Findings, suggest

_MJCF_TOPICS = "plugins.publishers.mjcf:MjcfTopics"
"""It runs on each model that has actuators or sensors from MJCF."""
_ROS_HOUSEKEEPING = ("alwaysOn", "rosDebugLevel", "ros/qos")
"""What any ``gazebo_ros`` plugin may hold, and changes nothing on a bus that loses no message."""


class Wiring:
    """Makes the blueprints for one model with the models inside it, or for the world's own plugins."""

    def __init__(self, layout: Layout, member: Member, code: UserPlugins, findings: Findings) -> None:
        self._layout, self._member, self._code, self._findings = layout, member, code, findings
        self._names = UniqueNames()

    def blueprints(self) -> Iterator[Blueprint]:
        """Yield one blueprint for each sensor and plugin that runs, and add a finding for each that does not."""
        layout, world = self._layout, self._layout.world
        if not self._member.name:
            yield from self._plugins(world.plugins, "", "", {"world": world.name})
            yield from self._sensors(each for each in layout.sensors.values() if not each.model)
            return
        top = layout.models[self._member.name]
        inside = f"{top.name}::"
        yield from self._sensors(each for each in layout.sensors.values() if each.name.startswith(inside))
        for placed in self._models(top):
            yield from self._plugins(placed.model.plugins, placed.name, "", self._words(placed))
            yield from self._implied(placed)
        for link in map(layout.links.__getitem__, top.links):
            for visual in link.link.visuals:
                if visual.plugins:
                    words = {**self._words(layout.models[link.model]), "link": link.link.name}
                    yield from self._plugins(visual.plugins, link.model, scoped(link.name, visual.name), words)

    def _models(self, placed: PlacedModel) -> Iterator[PlacedModel]:
        yield placed
        for inner in placed.model.models:
            yield from self._models(self._layout.models[scoped(placed.name, inner.name)])

    def _implied(self, placed: PlacedModel) -> Iterator[Blueprint]:
        options = self._member.options
        if any(link.added_mass for link in placed.model.links):
            inertia = stock_class(ADDED_MASS)
            name = self._names.claim(scoped(placed.name, inertia.__name__))
            yield Blueprint(
                name=name, make=inertia, settings=inertia.Settings(), model=placed.name, source=placed.model.source
            )
        if any(each.kind in ("actuator", "sensor") for record in placed.model.mjcf for each in record.elements):
            topics = stock_class(_MJCF_TOPICS)
            yield Blueprint(
                name=self._names.claim(scoped(placed.name, topics.__name__)),
                make=topics,
                settings=topics.Settings(),
                model=placed.name,
                topics=TopicResolver(model_namespace=options.namespace),
                source=placed.model.source,
            )
        asked = placed.model.control or options.controllers or options.plain_controllers
        for kind in [stock_class(CONTROLLER_MANAGER)] if asked else ():
            if kind.implied(placed.model, options) and not any(
                match_stock(each, (kind,)) for each in placed.model.plugins
            ):
                yield Blueprint(
                    name=self._names.claim(scoped(placed.name, kind.__name__)),
                    make=kind,
                    settings=kind.Settings(),
                    model=placed.name,
                    topics=TopicResolver(model_namespace=options.namespace, words=self._words(placed)),
                    options=options,
                    source=placed.model.source,
                    dialect="ROS 2",
                )

    def _words(self, placed: PlacedModel) -> dict[str, str]:
        canonical = "" if placed.frame.link == WORLD_INDEX else self._layout.links[placed.frame.link].link.name
        return {"world": self._layout.world.name, "model": placed.model.name, "link": canonical}

    def _plugins(
        self, requests: Iterable[PluginRequest], model: str, host: str, words: dict[str, str]
    ) -> Iterator[Blueprint]:
        for request in requests:
            outcome = fate(request, in_model=bool(model))
            match = match_stock(request)
            if own := self._code.find(request, self._findings, installed=not match and outcome == "runs"):
                match, outcome = (own, Spelling("bandstand", request.filename)), "runs"
            if match and outcome == "runs":
                kind, spelling = match
                settings, topics = self._read(request, spelling, kind.Settings, words)
                yield Blueprint(
                    name=self._names.claim(scoped(host or model, request.name.rpartition("::")[2] or kind.__name__)),
                    make=kind,
                    settings=settings,
                    model=model,
                    host=host,
                    topics=topics,
                    options=self._member.options,
                    source=request.source,
                    dialect="ROS 2" if "ros2_control" in spelling.filename else spelling.dialect,
                )
            elif outcome == "does not run":
                self._findings.ignored(request.source, why_not(request, misplaced=match is not None))

    def _sensor_class(self, sensor: SensorDescription) -> tuple[type[SensorPlugin] | None, SensorDescription]:
        """Return what serves a sensor. A user's class may, by its `types` or as a plugin inside the sensor."""
        for request in sensor.plugins:
            own = self._code.find(request, self._findings, installed=sensor.type not in sensor_types())
            if own and issubclass(own, SensorPlugin):
                node = replace(sensor.parameters, children=sensor.parameters.children + request.parameters.children)
                others = tuple(each for each in sensor.plugins if each is not request)
                return own, replace(sensor, parameters=node, plugins=others)
        names = {sensor.type, sensor.parameters.attributes.get("gz:type")}
        offered = (kind for kind in self._code.offered if issubclass(kind, SensorPlugin) and names & set(kind.types))
        return next(
            offered, sensor_class(sensor.type) or sensor_class(sensor.parameters.attributes.get("gz:type", ""))
        ), sensor

    def _sensors(self, sensors: Iterable[PlacedSensor]) -> Iterator[Blueprint]:
        for placed in sensors:
            kind, sensor = self._sensor_class(placed.sensor)
            if kind is None:
                if not any(map(names_user_code, sensor.plugins)):
                    what = f"sensor {sensor.name!r} is of type {sensor.type!r}, which is not simulated"
                    self._findings.ignored(sensor.source, f"{what}. {suggest(sensor.type, sensor_types(), shown=40)}")
                yield from self._plugins(filter(names_user_code, sensor.plugins), placed.model, placed.name, {})
                continue
            words = {
                "world": self._layout.world.name,
                "model": placed.model,
                "carrier": "link" if placed.joint is None else "joint",
                "link": self._carrier_in_gazebo(placed),
                "sensor": sensor.name,
            }
            node = replace(sensor.parameters, source=sensor.source)
            settings: Any = read_settings(kind.Settings, node, self._findings, owner=f"sensor {sensor.name!r}")
            matches = [(request, match_stock(request, (kind,))) for request in sensor.plugins]
            outlets = [
                Outlet(*self._read(request, match[1], kind.OutletSettings, words), match[1].dialect, request.source)
                for request, match in matches
                if match
            ] or [self._own_outlet(placed, kind, settings, words)]
            yield Blueprint(
                name=self._names.claim(placed.name),
                make=kind,
                settings=settings,
                model=placed.model,
                host=placed.name,
                topics=TopicResolver(model_namespace=self._member.options.namespace, words=words),
                source=sensor.source,
                dialect=outlets[0].dialect,
                extras={"outlets": tuple(outlets)},
            )
            others = [request for request, match in matches if not match]
            yield from self._plugins(others, placed.model, placed.name, words)

    def _carrier_in_gazebo(self, placed: PlacedSensor) -> str:
        """Return the link or joint that Gazebo names a sensor under, once it has merged a URDF's fixed links.

        It cannot merge two sensors of one name, so those stay under their own links, as do those made in Python.
        """
        own, layout = placed.carrier.rpartition("::")[2], self._layout
        survivor = layout.links[placed.frame.link].link.merged_into if placed.joint is None else ""
        if not (survivor and placed.sensor.source.file):
            return own
        body = [each for each in layout.models[placed.model].model.links if survivor in (each.name, each.merged_into)]
        namesakes = sum(sensor.name == placed.sensor.name for link in body for sensor in link.sensors)
        return survivor if namesakes == 1 else own

    def _own_outlet(
        self, placed: PlacedSensor, kind: type[SensorPlugin], settings: Any, words: dict[str, str]
    ) -> Outlet:
        dialect = gazebo_of(self._layout, placed.model)
        nesting = "/model/" if dialect == "gz-sim" else "/"
        topics = TopicResolver(words={**words, "model": placed.model.replace("::", nesting)})
        topic = (
            settings.topic
            if settings.topic not in ("", "__default__")
            else DEFAULT_TOPICS[dialect] + kind.default_topic
        )
        frame_id = settings.frame_id or scoped(scoped(placed.model, words["link"]), placed.sensor.name)
        outlet = kind.OutletSettings(topic=topic, frame_id=frame_id)
        return Outlet(outlet, topics, dialect, placed.sensor.source)

    def _read(
        self, request: PluginRequest, spelling: Spelling, kind: type, words: dict[str, str]
    ) -> tuple[Any, TopicResolver]:
        node = replace(request.parameters, source=request.source)
        namespace, remappings, used = ros_names(node)
        used += [each for path in _ROS_HOUSEKEEPING for each in node.find_all(path)]
        settings: Any = read_settings(
            kind,
            node,
            self._findings,
            owner=f"plugin {request.name or request.filename!r}",
            parameters=spelling.parameters,
            defaults=spelling.defaults,
            used=used,
        )
        return settings, TopicResolver(
            model_namespace=self._member.options.namespace,
            namespace=namespace,
            node=remappings.pop("__node", request.name),
            remappings=remappings,
            words=words,
        )
