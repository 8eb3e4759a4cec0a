"""The commands and actuators of a layout's axes, as the records that the kernels in `actuator_kernels` read."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, isfinite
from struct import Struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.pose import Array
from bandstand.physics import actuator_kernels
from bandstand.physics.action_kernels import TARGETS, retarget_all
from bandstand.physics.commands import (
    Actuator,
    Command,
    CommandColumns,
    Effort,
    Pid,
    Position,
    Profile,
    Velocity,
    Voltage,
)
from bandstand.physics.dofs import AxisKey, dofs_of
from bandstand.physics.engine import StaticJointError
from bandstand.physics.kinematic_tree import Tree
from bandstand.physics.native import address_of
from bandstand.support.errors import InputError

MAX_DELAY_STEPS = 100_000
_ORDER = Struct(f"2q{actuator_kernels.ORDER_FIELDS - 2}d")
_ROW = np.dtype((np.void, _ORDER.size))
"""An order as bare bytes, which NumPy copies faster than fields."""
_NO_GAINS = (0.0,) * 8
_NO_LIMITS = (-inf, inf, inf, *_NO_GAINS)
_FEW = 2
"""So many orders are written sooner one by one than by NumPy."""
_IDEAL = Actuator()
_LOOPS = {"position": actuator_kernels.POSITION_LOOP, "velocity": actuator_kernels.VELOCITY_LOOP}
_MODES = {Effort: actuator_kernels.EFFORT, Velocity: actuator_kernels.VELOCITY, Position: actuator_kernels.POSITION}
_PLAIN_ORDERS = {
    kind: np.array((mode, 0, 0.0, 0.0, -inf, inf, inf, *_NO_GAINS), actuator_kernels.ORDER).view(_ROW)
    for kind, mode in _MODES.items()
}

_FIELDS = actuator_kernels.ORDER.names or ()
_TARGET_COLUMN = _FIELDS.index("target")
_FINITE_COLUMNS = np.array([_FIELDS.index(name) for name in ("target", "slope", "p", "i", "d", "offset", "kick")])
_SOUND_LOOP = "Gains and targets must be finite, and no least value above the greatest."

Records = NDArray[np.void]


@dataclass(frozen=True, slots=True)
class SavedDrives:
    """The commands, actuators and inner state of all drives at one moment."""

    orders: Records
    states: Array
    profiles: dict[int, Array]
    actuators: dict[int, Actuator]
    pending: dict[int, Records]


class Drives:
    """A drive for each hinge and slide that can move. Their places in the arrays are called slots."""

    def __init__(self, tree: Tree) -> None:
        self._layout = tree.layout
        axes = {
            (joint, number): joint_dof.axis
            for joint in sorted(tree.joint_branches)
            for number, joint_dof in enumerate(dofs_of(tree.layout.joints[joint]))
            if joint_dof.kind != "ball"
        }
        self.slots: dict[AxisKey, int] = {key: slot for slot, key in enumerate(axes)}
        self.orders: Records = np.zeros(len(axes), actuator_kernels.ORDER)
        self.orders_address = address_of(self.orders)
        self.records: Records = np.zeros(len(axes), actuator_kernels.DRIVE)
        self.records["lower"] = [axis.lower for axis in axes.values()]
        self.records["upper"] = [axis.upper for axis in axes.values()]
        self.records["effort_limit"] = [axis.effort for axis in axes.values()]
        self.records["velocity_limit"] = [axis.velocity for axis in axes.values()]
        self.records["power"] = [axis.power for axis in axes.values()]
        self.records["power_speed"] = [axis.power_speed for axis in axes.values()]
        self.efforts: Array = self.records["effort"]
        self.actuators: dict[int, Actuator] = {}
        self._targets, self._rows = self.orders["target"], self.orders.view(_ROW)
        self._bytes = self.orders.view(np.uint8).data
        self._states = self.records.view(np.float64).reshape(-1, actuator_kernels.DRIVE.itemsize // 8)[
            :, _state_columns()
        ]
        self._profiles: dict[int, Array] = {}
        self._pending: dict[int, Records] = {}

    def slot(self, joint: int, axis: int) -> int:
        """Return the slot of a joint's axis. One that cannot be driven is an `InputError` that says why."""
        try:
            return self.slots[joint, axis]
        except KeyError:
            raise self._undrivable(joint, axis) from None

    def command(self, joint: int, command: Command | None, axis: int) -> None:
        """Give an axis a command, or with None release it."""
        slot = self.slot(joint, axis)
        if command is None:
            _ORDER.pack_into(self._bytes, slot * _ORDER.size, actuator_kernels.RELEASED, 0, 0, 0, 0, 0, 0, *_NO_GAINS)
            return
        mode, limits = self._settings(slot, command)
        target, table = command.target, 0
        if isinstance(target, Profile):
            self._profiles[slot] = profile = self._tabulate(slot, target)
            target, table = 0.0, address_of(profile)
        elif not isfinite(target):
            raise self._refusal(slot, f"a target of {target}. Give a finite number.")
        rate = command.rate if type(command) is Pid else 0.0
        _ORDER.pack_into(self._bytes, slot * _ORDER.size, mode, table, target, rate, *limits)

    def command_all(self, slots: NDArray[np.intp], kind: type[Effort | Velocity | Position], targets: Array) -> None:
        """Give several axes one kind of command, each with its own target."""
        if not isfinite(sum(numbers := targets.tolist())):
            slot = int(slots[np.argmin(np.isfinite(targets))])
            raise self._refusal(slot, f"one of the targets {targets.tolist()}. Give finite numbers.")
        if len(slots) <= _FEW:
            for slot, target in zip(slots.tolist(), numbers, strict=True):
                _ORDER.pack_into(self._bytes, slot * _ORDER.size, _MODES[kind], 0, target, 0.0, *_NO_LIMITS)
            return
        self._rows[slots] = _PLAIN_ORDERS[kind]
        self._targets[slots] = targets

    def command_loops(self, slots: NDArray[np.intp], loops: Pid) -> None:
        """Give several axes a loop each. Each number of `loops` is one for all, or an array with one for each."""
        orders = np.zeros(len(slots), actuator_kernels.ORDER)
        numbers: Any = orders.view(np.float64).reshape(len(slots), -1).T
        try:
            for column, values in enumerate((loops.target, loops.rate, *_loop_fields(loops)), _TARGET_COLUMN):
                numbers[column] = values
        except (TypeError, ValueError):
            wanted = f"one number for all or {len(slots)}, one for each"
            raise InputError(
                f"each gain of {len(slots)} joints must be {wanted}, and they are {loops.gains}."
            ) from None
        sound = np.isfinite(numbers[_FINITE_COLUMNS].sum(axis=0))
        sound &= (orders["effort_min"] <= orders["effort_max"]) & (orders["integral_min"] <= orders["integral_max"])
        if not sound.all():
            raise self._refusal(int(slots[np.argmin(sound)]), f"{loops}. {_SOUND_LOOP}")
        orders["mode"] = _LOOPS[loops.controls]
        self._rows[slots] = orders.view(_ROW)

    def retarget(self, slots: NDArray[np.intp], columns: Array, values: Array) -> bool:
        """Do as `Engine.retarget` does."""
        return retarget_all(self.orders_address, targets_table(slots, columns), values)

    def fit(self, slot: int, actuator: Actuator) -> None:
        """Give an axis an actuator, at rest and with no command on its way."""
        self._check(slot, actuator)
        record, motor = self.records[slot], actuator.motor
        if motor is None and self.orders[slot]["mode"] == actuator_kernels.VOLTAGE:
            self.orders[slot] = 0
        self.actuators[slot] = actuator
        self._states[slot] = 0
        record["dead_band"], record["half_play"] = actuator.dead_band, actuator.backlash / 2
        record["motor_constant"] = motor.torque_constant * motor.gear_ratio if motor else 0.0
        record["rotor_inertia"] = actuator.armature + (motor.rotor_inertia * motor.gear_ratio**2 if motor else 0.0)
        record["gain_error"] = actuator.gain - 1
        if motor:
            record["resistance"], record["inductance"] = motor.resistance, motor.inductance
            record["supply_voltage"] = motor.supply_voltage
        record["delay"] = round(actuator.delay / self._layout.world.physics.step)
        self._pending[slot] = np.zeros(record["delay"] + 1, actuator_kernels.ORDER)
        record["pending"] = address_of(self._pending[slot])

    def actuator(self, joint: int, axis: int) -> Actuator:
        """Return what stands between an axis and its commands."""
        return self.actuators.get(self.slot(joint, axis), _IDEAL)

    def added_inertia(self) -> Array:
        """Return the inertia that rotors add to each axis. One behind backlash moves on its own."""
        return np.where(self.records["half_play"] == 0, self.records["rotor_inertia"], 0.0)

    def place(self, slot: int, velocity: float) -> None:
        """Bring an actuator along with an axis that was put somewhere."""
        self.records[slot]["slack"], self.records[slot]["rotor_velocity"] = 0.0, velocity

    def save(self) -> SavedDrives:
        pending = {slot: _without_addresses(orders) for slot, orders in self._pending.items()}
        profiles = {slot: table for slot, table in self._profiles.items() if self.orders[slot]["profile"]}
        return SavedDrives(
            _without_addresses(self.orders), self._states.copy(), profiles, dict(self.actuators), pending
        )

    def load(self, saved: SavedDrives, moves: Sequence[tuple[int, int]] | None = None) -> None:
        """Take over saved drives: all of them, or those that `moves` takes from a saved slot to one here."""
        if moves is None:
            moves = [(slot, slot) for slot in range(len(self.orders))]
        old, new = [before for before, _ in moves], [slot for _, slot in moves]
        for slot in list(self.actuators):
            self.fit(slot, _IDEAL)
        self.actuators, self._profiles = {}, {}
        for before, slot in moves:
            if before in saved.actuators:
                self.fit(slot, saved.actuators[before])
                self._pending[slot][:] = saved.pending[before]
            if before in saved.profiles:
                self._profiles[slot] = saved.profiles[before]
        self._pending = {slot: self._pending[slot] for slot in self.actuators}
        self._rows[new], self._states[new] = saved.orders.view(_ROW)[old], saved.states[old]
        for slot, table in self._profiles.items():
            self.orders[slot]["profile"] = address_of(table)

    def _settings(self, slot: int, command: Command) -> tuple[int, tuple[float, ...]]:
        """Return an order's mode, and its fields from `effort_min` on."""
        if type(command) is Effort:
            return actuator_kernels.EFFORT, (-inf, inf, inf, *_NO_GAINS)
        if type(command) is Velocity or type(command) is Position:
            speed = command.max_velocity if type(command) is Position else inf
            if not (command.max_effort >= 0 and speed >= 0):
                raise self._refusal(slot, f"{command}. Its limits must be zero or more.")
            return _MODES[type(command)], (-command.max_effort, command.max_effort, speed, *_NO_GAINS)
        if type(command) is Pid:
            gains = command.gains
            ordered = gains.effort_min <= gains.effort_max and gains.integral_min <= gains.integral_max
            if not (ordered and isfinite(gains.p + gains.i + gains.d + gains.offset + gains.kick + command.rate)):
                raise self._refusal(slot, f"{gains}. {_SOUND_LOOP}")
            return _LOOPS[command.controls], _loop_fields(command)
        if type(command) is Voltage and self.records[slot]["motor_constant"]:
            return actuator_kernels.VOLTAGE, (-inf, inf, inf, *_NO_GAINS)
        remedy = "Give it a DC motor first." if type(command) is Voltage else "That is not a command."
        raise self._refusal(slot, f"{command}. {remedy}")

    def _tabulate(self, slot: int, profile: Profile) -> Array:
        starts, terms = profile.starts, actuator_kernels.PROFILE_TERMS
        if isinstance(pieces := profile.pieces, np.ndarray) and pieces.ndim == 2 and pieces.shape[1] <= terms:
            table = np.zeros(1 + len(starts) + len(pieces) * terms)
            table[0], table[1 : 1 + len(starts)] = len(starts), starts
            table[1 + len(starts) :].reshape(-1, terms)[:, : pieces.shape[1]] = pieces
            if len(starts) == len(pieces) > 0 and isfinite(table.sum()) and (np.diff(starts) >= 0).all():
                return table
        numbers = [len(starts), *starts]
        for piece in profile.pieces:
            numbers += (*piece, *_NO_GAINS[: max(terms - len(piece), 0)])
        in_order = len(starts) == len(profile.pieces) > 0 and sorted(starts) == list(starts)
        if not (in_order and len(numbers) == 1 + len(starts) * (1 + terms) and isfinite(sum(numbers))):
            raise self._refusal(slot, "this profile. It needs rising starts, each with up to six finite coefficients.")
        return np.array(numbers, float)

    def _check(self, slot: int, actuator: Actuator) -> None:
        sizes = {name: getattr(actuator, name) for name in ("delay", "dead_band", "backlash", "armature", "gain")}
        positive = ("resistance", "torque_constant", "supply_voltage", "gear_ratio")
        if actuator.motor:
            sizes |= {name: getattr(actuator.motor, name) for name in (*positive, "inductance", "rotor_inertia")}
        for name, value in sizes.items():
            if not 0 <= value < inf or (value == 0 and name in positive):
                bound = "above zero" if name in positive else "zero or more"
                raise self._refusal(slot, f"an actuator whose {name} is {value}. It must be finite and {bound}.")
        if actuator.delay > MAX_DELAY_STEPS * self._layout.world.physics.step:
            raise self._refusal(slot, f"a delay of {actuator.delay} s. The most is {MAX_DELAY_STEPS} steps.")

    def _refusal(self, slot: int, what: str) -> InputError:
        joint, _ = list(self.slots)[slot]
        return InputError(f"joint {self._layout.joints[joint].name!r} cannot take {what}")

    def _undrivable(self, joint: int, axis: int) -> InputError:
        placed = self._layout.joints[joint]
        kinds = [joint_dof.kind for joint_dof in dofs_of(placed)]
        if kinds in ([], ["ball"]):
            reason = f"it is a {placed.joint.type} joint"
        elif not 0 <= axis < len(kinds):
            reason = f"it has no axis {axis}"
        else:
            reason = "its links are static, or fixed to each other"
            return StaticJointError(f"joint {placed.name!r} cannot be driven: {reason}.")
        return InputError(f"joint {placed.name!r} cannot be driven: {reason}.")


def targets_table(slots: NDArray[np.intp], columns: Sequence[CommandColumns] | Array) -> Records:
    """Return the `TARGETS` of some drives, each with its `CommandColumns`."""
    table = np.empty((len(slots), 1 + len(CommandColumns._fields)), np.int64)
    table[:, 0], table[:, 1:] = slots, np.reshape(columns, (-1, len(CommandColumns._fields)))
    return table.view(TARGETS)[:, 0]


def _loop_fields(loop: Pid) -> tuple[float, ...]:
    """Return the fields of a loop's order from `effort_min` on."""
    gains = loop.gains
    terms = gains.p, gains.i, gains.d, gains.integral_min, gains.integral_max, gains.offset
    return gains.effort_min, gains.effort_max, inf, *terms, gains.anti_windup, gains.kick


def _state_columns() -> slice:
    first = (actuator_kernels.DRIVE.names or ()).index(actuator_kernels.DRIVE_STATE[0])
    return slice(first, first + len(actuator_kernels.DRIVE_STATE))


def _without_addresses(orders: Records) -> Any:
    orders = orders.copy()
    orders["profile"] = 0
    return orders
