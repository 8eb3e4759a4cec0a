"""The PID controller, which closes a loop around each degree of freedom, and is the usual link of a chain."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from math import isfinite, isnan, nan, remainder, sqrt, tau
from typing import ClassVar, cast

from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.messages.control_msgs import MultiDOFCommand, MultiDOFStateStamped, SingleDOFState
from bandstand.messages.std_srvs import SetBool
from bandstand.plugins.ros2_control.controller import Controller, ControllerSettings
from bandstand.plugins.ros2_control.gains import GainSettings, read_gains
from bandstand.plugins.ros2_control.host import LoopState
from bandstand.support.errors import InputError


@dataclass(frozen=True, kw_only=True)
class PidGains(GainSettings):
    feedforward_gain: float = setting(0.0, doc="Times the reference, or its derivative if it has one, it is added.")
    angle_wraparound: bool = setting(False, doc="Whether the error is the shortest way round.")
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {
        "save_i_term": NoEffect("The integral starts from zero at each activation.", only=("false",)),
        "activate_state_publisher": NoEffect("`~/controller_state` has the same.", only=("false",)),
    }


def pid_output(gains: GainSettings, memory: LoopState, error: float, error_rate: float, period: float) -> float:
    """Return p e + i ∫e dt + d de/dt within the limits of `gains`, and advance the loop's `memory` by `period` seconds.

    If `error_rate` is NaN, it is the change of the error since the last update.
    """
    limits = gains.gains()
    error_rate = (error - memory.error) / period if isnan(error_rate) else error_rate
    memory.error, strategy = error, gains.antiwindup_strategy
    resting = abs(error) <= gains.error_deadband
    growth = 0.0 if resting else gains.i * error

    def bounded(integral: float) -> float:
        return min(max(integral, limits.integral_min), limits.integral_max)

    if strategy == "legacy":
        memory.integral += growth * period
        memory.integral = bounded(memory.integral) if gains.antiwindup else memory.integral
    wanted = gains.p * error + bounded(memory.integral) + gains.d * error_rate
    output = min(max(wanted, limits.effort_min), limits.effort_max)
    if strategy == "back_calculation" and gains.i and not resting:
        tracking = gains.tracking_time_constant or sqrt(gains.d / gains.i) or gains.p / gains.i or period
        growth += (output - wanted) / tracking
    elif strategy == "conditional_integration" and output != wanted and error * wanted > 0:
        growth = 0.0
    if strategy != "legacy":
        memory.integral = bounded(memory.integral + growth * period)
    return output


@dataclass(frozen=True, kw_only=True)
class PidControllerSettings(ControllerSettings):
    dof_names: tuple[str, ...] = setting(doc="The joints, or other controllers' references, that it commands.")
    reference_and_state_dof_names: tuple[str, ...] = setting((), doc="What it measures for each. By default, the same.")
    command_interface: str = setting(doc="The interface that it commands on each.")
    reference_and_state_interfaces: tuple[str, ...] = setting(doc="The quantity that it holds, and perhaps its rate.")
    use_external_measured_states: bool = setting(False, doc="Whether measurements come from `~/measured_state`.")
    set_current_state_as_first_setpoint: bool = setting(True, doc="Whether it holds what it finds when it starts.")
    enable_feedforward: bool = setting(True, doc="False switches `feedforward_gain` off.")


@dataclass(slots=True)
class PidState:
    """What has come on its topics and its service, and what the last update found for each degree of freedom."""

    measured: dict[str, float] = field(default_factory=dict)
    feedforward: bool | None = None
    last: list[SingleDOFState] = field(default_factory=list)


class PidController(Controller):
    """Takes `~/reference` or another controller's commands, and publishes `~/controller_state`."""

    Settings = PidControllerSettings
    chainable, live = True, ("gains.*", "enable_feedforward")
    read_only = ("*dof_names", "command_interface", "reference_and_state_interfaces", "set_current_state_*")
    settings: PidControllerSettings

    def configure(self) -> None:
        take = self.parameters.take
        self._gains = [
            cast("PidGains", read_gains(take(f"gains.{name}"), self.manager.release, self.findings, PidGains))
            for name in self.parameters.texts("dof_names")
        ]
        super().configure()
        settings, hardware = self.settings, self.manager.hardware
        unasked = "enable_feedforward" not in self.parameters.values
        if unasked and not settings.enable_feedforward and any(each.feedforward_gain for each in self._gains):
            message = f"before Kilted, 'feedforward_gain' of {self.name!r} acts only once feed-forward is enabled."
            self.findings.ignored(self.source, message, "none")
        self._dofs = settings.reference_and_state_dof_names or settings.dof_names
        if len(self._dofs) != len(settings.dof_names) or len(settings.reference_and_state_interfaces) > 2:
            raise InputError(
                f"{self.name!r} needs as many 'reference_and_state_dof_names' as 'dof_names', "
                "and one or two 'reference_and_state_interfaces'.",
                self.source,
            )
        for name in settings.dof_names:
            if hardware.is_elsewhere(name):
                self.take_interface(f"{name}/{settings.command_interface}")
            else:
                self.take(name, settings.command_interface)
        self.references = [f"{dof}/{each}" for each in settings.reference_and_state_interfaces for dof in self._dofs]
        self.exported_states = {name: partial(self._measured, name) for name in self.references}
        self.reads = []
        if not settings.use_external_measured_states:
            self.need_states(self.references)

    def connect(self) -> None:
        self.subscribe("reference", MultiDOFCommand, self._on_reference)
        if self.settings.use_external_measured_states:
            self.subscribe("measured_state", MultiDOFCommand, self._on_measurement, even_if_chained=True)
        self.provide(self.topic("controller_state"), MultiDOFStateStamped, self._measure)
        self.manager.serve(self.topic("set_feedforward_control"), SetBool, self._on_feedforward)

    def activate(self) -> None:
        self.state = PidState()
        for name in self.references if self.settings.set_current_state_as_first_setpoint else ():
            self.manager.write(f"{self.name}/{name}", self._measured(name))

    @property
    def is_sampled(self) -> bool:
        return True

    def update(self, period: float) -> None:
        state, count = self.state, len(self._dofs)
        has_rates = len(self.references) > count
        references = [*map(self.reference, self.references), *[nan] * count]
        measured = [*map(self._measured, self.references), *[nan] * count]
        feeds_forward = self.settings.enable_feedforward if state.feedforward is None else state.feedforward
        state.last = []
        for index, (interface, gains) in enumerate(zip(self.commands, self._gains, strict=True)):
            reference, reference_rate = references[index], references[count + index]
            error, error_rate = reference - measured[index], reference_rate - measured[count + index]
            output = nan
            if isfinite(error):
                error = remainder(error, tau) if gains.angle_wraparound else error
                ahead = reference_rate if has_rates else reference
                output = gains.feedforward_gain * ahead if feeds_forward and isfinite(ahead) else 0.0
                output += pid_output(gains, self.manager.loop_state(interface), error, error_rate, period)
            if isfinite(output):
                self.manager.write(interface, output)
            rates = (measured[count + index], error_rate) if has_rates else (0.0, 0.0)
            state.last.append(
                SingleDOFState(self._dofs[index], reference, measured[index], rates[0], error, rates[1], period, output)
            )

    def _measured(self, name: str) -> float:
        if self.settings.use_external_measured_states:
            return float(self.state.measured.get(name, nan))
        return self.manager.read(name)

    def _by_interface(self, message: MultiDOFCommand) -> dict[str, float]:
        """Return a message's numbers by the names of `references`. A rate that it leaves out is NaN."""
        names, rates = message.dof_names or self._dofs, message.values_dot.tolist() or [nan] * len(self._dofs)
        if sorted(names) != sorted(self._dofs) or not len(message.values) == len(rates) == len(names):
            raise InputError(f"it takes a value for each of {', '.join(self._dofs)}, and a values_dot for all or none.")
        rows = zip(self.settings.reference_and_state_interfaces, (message.values.tolist(), rates), strict=False)
        return {f"{name}/{each}": value for each, row in rows for name, value in zip(names, row, strict=True)}

    def _on_reference(self, message: MultiDOFCommand) -> None:
        for name, value in self._by_interface(message).items():
            self.manager.write(f"{self.name}/{name}", value)

    def _on_measurement(self, message: MultiDOFCommand) -> None:
        self.state.measured = self._by_interface(message)

    def _on_feedforward(self, request: SetBool.Request) -> SetBool.Response:
        if not self.active:
            return SetBool.Response(False, f"{self.name} is not active.")
        self.state.feedforward = request.data
        return SetBool.Response(True)

    def _measure(self) -> MultiDOFStateStamped | None:
        return MultiDOFStateStamped(self.manager.header(), list(self.state.last)) if self.state.last else None
