"""A battery whose voltage falls in a straight line with its charge."""

from dataclasses import dataclass, field
from math import exp
from operator import not_

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Converted, NoEffect, same, setting
from bandstand.messages import Bool
from bandstand.messages.sensor_msgs.power import BatteryState
from bandstand.messages.std_srvs import SetBool
from bandstand.plugins.polling import polling_rate
from bandstand.scene.values import parse_number
from bandstand.support.errors import InputError, suggest

_RATE = 50.0
_FULL = 0.9
"""The share of its capacity at which it counts as full, and takes no more charge."""
_MOVING = 1e-3
"""The velocity above which a driven joint starts the drain."""


@dataclass(frozen=True, kw_only=True)
class BatterySettings:
    battery_name: str = setting(doc="Its topics are beneath `/model/MODEL/battery/NAME`.")
    link_name: str = setting("", doc="A link with a `<battery>` of that name, which gives the voltage.")
    voltage: float | None = setting(None, unit="V", above=0, doc="Until the first current flows.")
    open_circuit_voltage_constant_coef: float = setting(0.0, unit="V", doc="When it is full.")
    open_circuit_voltage_linear_coef: float = setting(
        0.0, unit="V", doc="What has been added to that when it is empty."
    )
    capacity: float = setting(unit="A h", above=0, doc="The charge that it holds when full.")
    initial_charge: float | None = setting(None, unit="A h", at_least=0, doc="By default, it is full.")
    resistance: float = setting(0.0, unit="Ω", at_least=0, doc="Inside it.")
    smooth_current_tau: float = setting(1.0, unit="s", above=0, doc="The time constant of its current.")
    power_load: float = setting(0.0, unit="W", doc="What the model draws.")
    start_draining: bool = setting(False, doc="Whether it drains from the start, before any joint is driven.")
    power_draining_topic: tuple[str, ...] = setting((), doc="Any message here starts the drain. It may repeat.")
    stop_power_draining_topic: tuple[str, ...] = setting((), doc="Any message here stops it. It may repeat.")
    enable_recharge: bool = setting(False, doc="Whether it has the services `recharge/start` and `recharge/stop`.")
    recharge_by_topic: bool = setting(False, doc="Whether it takes a `Bool` on topics of those names too.")
    charging_time: float | None = setting(None, unit="h", above=0, doc="From empty to full, with no load.")
    invert_current_sign: bool = setting(False, doc="Whether the current is negative while it drains.")
    fix_issue_225: bool = setting(
        False, doc="Whether Gazebo counts the charge correctly. `percentage` then runs to 100."
    )
    counts_too_fast: bool = setting(True, doc="Whether Gazebo's state of charge is wrong without `fix_issue_225`.")
    cuts_power: bool = setting(True, doc="Whether the model's joints get no effort while it is empty.")


@dataclass(slots=True)
class BatteryCharge:
    """What a snapshot keeps of a battery."""

    charge: float
    voltage: float
    draining: bool
    current: float = 0.0
    charging: bool = False
    time: float = 0.0
    efforts: list[tuple[str, int, float]] = field(default_factory=list)
    """Each axis's own limit, which it gets back with the power."""


_CELL = same(
    "battery_name",
    "open_circuit_voltage_constant_coef",
    "open_circuit_voltage_linear_coef",
    "capacity",
    "initial_charge",
    "resistance",
    "smooth_current_tau",
)


class LinearBattery(Plugin):
    """voltage = e₀ + e₁ (1 − charge / capacity) − resistance × current, where the current follows load / voltage."""

    Settings = BatterySettings
    spellings = (
        Spelling(
            "gz-sim",
            "gz-sim-linearbatteryplugin-system",
            {
                **_CELL,
                "start_on_motion": Converted("start_draining", not_, "The opposite."),
                **same("voltage", "power_load", "start_draining", "power_draining_topic", "stop_power_draining_topic"),
                **same("enable_recharge", "recharge_by_topic", "charging_time", "invert_current_sign", "fix_issue_225"),
                "soc_threshold": NoEffect("Gazebo does not read it."),
            },
            name="LinearBatteryPlugin",
        ),
        Spelling(
            "Classic",
            "libLinearBatteryPlugin.so",
            {**_CELL, "link_name": "link_name"},
            {"start_draining": True, "counts_too_fast": False, "cuts_power": False},
        ),
    )
    settings: BatterySettings
    state: BatteryCharge

    def setup(self) -> None:
        settings, topics = self.settings, f"/model/{{model}}/battery/{self.settings.battery_name}"
        charge = settings.capacity if settings.initial_charge is None else settings.initial_charge
        if charge > settings.capacity:
            self.findings.repaired(self.source, f"{self.name} starts with more than its capacity, so it starts full.")
        if settings.counts_too_fast and not settings.fix_issue_225:
            self.findings.approximated(
                self.source,
                f"{self.name} counts its charge correctly. In Gazebo it runs out 100 times too soon, "
                "unless <fix_issue_225> is true.",
            )
        self._joints = {name: joint for name, joint in self.model.joints.items() if joint.description.axes}
        self.state = BatteryCharge(min(charge, settings.capacity), self._first_voltage(), settings.start_draining)
        for name, joint in self._joints.items() if settings.cuts_power else ():
            self.state.efforts += [(name, index, axis.effort) for index, axis in enumerate(joint.description.axes)]
        for topic in settings.power_draining_topic:
            self.subscribe(topic, None, lambda _: setattr(self.state, "draining", True))
        for topic in settings.stop_power_draining_topic:
            self.subscribe(topic, None, lambda _: setattr(self.state, "draining", False))
        if settings.enable_recharge:
            if settings.charging_time is None:
                raise InputError("<enable_recharge> needs a <charging_time>, in hours.")
            self._offer_recharge(f"{topics}/recharge/start", charging=True)
            self._offer_recharge(f"{topics}/recharge/stop", charging=False)
        self.every(polling_rate(self, _RATE), self._update)
        self.provide(f"{topics}/state", BatteryState, self._report, rate=polling_rate(self, _RATE))

    def start(self) -> None:
        consumers = [each for each in self.sim.plugins.values() if isinstance(each, BatteryConsumer)]
        place = (self.model, self.settings.link_name, self.settings.battery_name)
        self._load = self.settings.power_load + sum(
            each.settings.power_load for each in consumers if each.place == place
        )
        self.state.time = self.sim.time
        self._power(self.state.charge > 0)

    def _first_voltage(self) -> float:
        settings = self.settings
        if settings.voltage is not None:
            return settings.voltage
        if not settings.link_name:
            raise InputError("a battery needs a <voltage>.")
        cells = {
            each.attributes.get("name", ""): each for each in self.model.link(settings.link_name).description.batteries
        }
        if settings.battery_name not in cells or (node := cells[settings.battery_name].find("voltage")) is None:
            missing = f"link {settings.link_name!r} has no <battery> {settings.battery_name!r} with a <voltage>"
            raise InputError(f"{missing}. {suggest(settings.battery_name, cells)}")
        return parse_number(node.text.strip(), "<voltage>", node.source)

    def _offer_recharge(self, name: str, *, charging: bool) -> None:
        def switch(_: object) -> SetBool.Response:
            self.state.charging = charging
            return SetBool.Response(True)

        self.serve(name, SetBool, switch)
        if self.settings.recharge_by_topic:
            self.subscribe(name, Bool, switch)

    def _update(self) -> None:
        state, settings, now = self.state, self.settings, self.sim.time
        elapsed, state.time, was_live = now - state.time, now, state.charge > 0
        state.draining = state.draining or any(
            abs(each.velocity) > _MOVING and each.effort for each in self._joints.values()
        )
        if not (state.draining or state.charging):
            return
        wanted = self._load / state.voltage if state.draining and was_live and state.voltage > 1e-3 else 0.0
        if state.charging and settings.charging_time and state.charge < _FULL * settings.capacity:
            wanted -= settings.capacity / settings.charging_time
        tau, lag = settings.smooth_current_tau, state.current - wanted
        kept = exp(-elapsed / tau)
        state.charge = max(state.charge - (wanted * elapsed + lag * tau * (1 - kept)) / 3600, 0.0)
        state.current = wanted + lag * kept if state.charge else 0.0
        spent = 1 - state.charge / settings.capacity
        open_circuit = settings.open_circuit_voltage_constant_coef + settings.open_circuit_voltage_linear_coef * spent
        state.voltage = open_circuit - settings.resistance * state.current
        if was_live != (state.charge > 0):
            self._power(not was_live)

    def _power(self, on: bool) -> None:
        for name, axis, own in self.state.efforts:
            joint, effort = self._joints[name], own if on else 0.0
            if joint.description.axes[axis].effort != effort:
                joint.set_dynamics(axis=axis, effort=effort)

    def _report(self) -> BatteryState:
        state, capacity = self.state, self.settings.capacity
        if state.charging:
            status = BatteryState.POWER_SUPPLY_STATUS_CHARGING
        elif state.draining:
            status = BatteryState.POWER_SUPPLY_STATUS_DISCHARGING
        elif state.charge > _FULL * capacity:
            status = BatteryState.POWER_SUPPLY_STATUS_FULL
        else:
            status = BatteryState.POWER_SUPPLY_STATUS_NOT_CHARGING
        return BatteryState(
            self.header(),
            voltage=state.voltage,
            current=-state.current if self.settings.invert_current_sign else state.current,
            charge=state.charge,
            capacity=capacity,
            design_capacity=capacity,
            percentage=state.charge / capacity * (100 if self.settings.fix_issue_225 else 1),
            power_supply_status=status,
            present=True,
        )


@dataclass(frozen=True, kw_only=True)
class ConsumerSettings:
    link_name: str = setting(doc="The link that holds the battery.")
    battery_name: str = setting(doc="The battery.")
    power_load: float = setting(unit="W", doc="What it draws.")


class BatteryConsumer(Plugin):
    """Draws a steady power from a battery of the same model."""

    Settings = ConsumerSettings
    spellings = (Spelling("Classic", "libLinearBatteryConsumerPlugin.so"),)
    settings: ConsumerSettings

    def setup(self) -> None:
        self.place = (self.model, self.settings.link_name, self.settings.battery_name)

    def start(self) -> None:
        batteries = [each for each in self.sim.plugins.values() if isinstance(each, LinearBattery)]
        if self.place not in [(each.model, each.settings.link_name, each.settings.battery_name) for each in batteries]:
            battery = f"{self.settings.battery_name!r} on link {self.settings.link_name!r}"
            self.findings.ignored(self.source, f"{self.name} draws on {battery}, which no battery plugin simulates.")
