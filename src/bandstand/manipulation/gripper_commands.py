"""Opens and closes a gripper through its action, and finds what it has closed on."""

from typing import Any

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.manipulation.drivers.base import ControllerAction, Driver, PendingGoal
from bandstand.manipulation.gripper_geometry import Cup, Fingers
from bandstand.manipulation.held_object import GraspMonitor
from bandstand.manipulation.move_group import MoveGroup
from bandstand.manipulation.planning.scene import SEEN_NAME
from bandstand.manipulation.results import Grip, ManipulationError
from bandstand.messages import JointState
from bandstand.messages.control_msgs import GripperCommand, GripperSetpoint, ParallelGripperCommand
from bandstand.support.errors import InputError

_LOOK, _STALLED, _LONGEST = 0.05, 1.5, 30.0
"""In seconds: between two looks at the fingers, of only trembling, with or without a result, and in all."""
_STILL, _TREMBLE, _EMPTY = 0.002, 0.02, 0.015
"""As shares of the stroke."""
_NEAR = 0.004
"""How near, in metres, a model must be to a gripper that has closed on something, to be that thing."""
_ASK_EVERY = 0.2
_SAFETY, _LIGHTEST = 10.0, 5.0


class GripperCommander:
    """Commands a move group's fingers or suction cup, and tells the grasp monitor what it holds.

    Widths are in metres. Forces are in newtons, on each pad or of suction.
    """

    def __init__(self, move_group: MoveGroup, driver: Driver, monitor: GraspMonitor) -> None:
        self._move_group, self._driver, self._monitor = move_group, driver, monitor
        self._question: tuple[float, PendingGoal] | None = None
        self._pull = 0.0

    @property
    def hand(self) -> Fingers | Cup:
        """The fingers or the cup. Without either, this raises an `InputError`."""
        if (hand := self._move_group.hand) is None:
            raise InputError(
                f"{self._move_group.model.name!r} has no gripper: no active gripper controller and no suction cup "
                f"after the joint {self._move_group.joints[-1]!r}. Attach one if it has none. "
                f"{self._move_group.advice()}"
            )
        return hand

    def positions(self, hand: Fingers) -> Array:
        """Return the present position of each of the fingers' controlled joints."""
        return np.array(
            [self._move_group.model.joint(name).position for each in hand.controllers for name in each.joints]
        )

    def width(self) -> float:
        """Return the present gap between the pads, or zero for a cup."""
        hand = self.hand
        return max(hand.width_at(self.positions(hand)), 0.0) if isinstance(hand, Fingers) else 0.0

    def check_force(self, force: float | None, width: float | None) -> None:
        """Refuse a force that the gripper cannot give at a width, by default half its stroke."""
        if isinstance(hand := self.hand, Fingers):
            hand.efforts(force or 0.0, hand.positions_for(hand.stroke / 2 if width is None else width))
        elif force and force > hand.most_force * 1.001:
            raise InputError(f"the cup can pull with at most {hand.most_force:.4g} N, not {force:g} N.")

    def force_for(self, mass: float, friction: float, width: float) -> float | None:
        """Return a force with which friction carries ten times an object's weight, as far as the fingers can press.

        A controller's own choice is often the joint's limit, which may be 1,000 N in a file that nobody tuned.
        """
        if not isinstance(hand := self.hand, Fingers):
            return None
        weight = mass * float(np.linalg.norm(self._move_group.sim.gravity))
        needed = _SAFETY * weight / (2 * min(max(friction, 0.01), 1.0))
        return min(max(needed, _LIGHTEST), hand.most_force(hand.positions_for(width)))

    def open(self, width: float | None) -> None:
        """Let go, and open to a width or fully."""
        hand = self.hand
        if isinstance(hand, Fingers) and width is not None and width > hand.stroke * 1.001:
            raise InputError(f"the gripper opens to {1000 * hand.stroke:.1f} mm, not to {1000 * width:g} mm.")
        self._let_go()
        if isinstance(hand, Cup):
            self._suck(hand, 1.0, 0.0)
        else:
            self._move(hand, hand.opened if width is None else hand.positions_for(width), 0 * hand.opened)

    def close(self, force: float | None, expected: str | None = None, width: float | None = None) -> Grip:
        """Close, and begin to monitor what is in the gripper.

        `expected` is the model to prefer among those near the pads, and `width` where the fingers are likely to stop.
        """
        hand = self.hand
        self.check_force(force, width)
        self._let_go()
        if isinstance(hand, Cup):
            self._pull = force or 0.0
            stopped = bool(self._suck(hand, 0.0, self._pull).stalled)
        else:
            guess = hand.positions_for(hand.stroke / 2 if width is None else width)
            self._move(hand, hand.closed, efforts := hand.efforts(force or 0.0, guess))
            shares = (self.positions(hand) - hand.closed) / (hand.opened - hand.closed)
            stopped = bool(shares.max() > _EMPTY and self.width() > _EMPTY * hand.stroke)
            exact = hand.efforts(min(force or 0.0, hand.most_force(self.positions(hand))), self.positions(hand))
            if stopped and not np.allclose(efforts, exact, 0.02):
                self._move(hand, hand.closed, exact)
            if stopped and len(hand.controllers) > 1 and self._driver.simulated:
                # Fingers that each press with a constant force would drift along with any load, so the first stays.
                first = np.arange(len(exact)) == 0
                self._move(hand, np.where(first, self.positions(hand), hand.closed), np.where(first, 0.0, exact))
        name = self._in_hand(hand, expected) if stopped else None
        if name:
            links = self._move_group.robot.chain.layout.links
            holders = tuple(links[index].name for index in (hand.frame.link, *hand.links))
            self._monitor.take(name, holders, self.width(), hand.lip if isinstance(hand, Cup) else 0.0)
        return Grip(name, self.width())

    def on_joint_state(self) -> None:
        """Monitor a remote robot's grasp: fingers that have lost their object close, and a cup says so if asked."""
        monitor, now = self._monitor, self._driver.time
        monitor.carry()
        if monitor.state.object is None:
            return
        if isinstance(hand := self.hand, Fingers):
            monitor.note(now, touching=self.width() > (monitor.state.width + hand.width_at(hand.closed)) / 2)
        elif self._question is None or self._question[1].done:
            if self._question:
                monitor.note(self._question[0], touching=self._question[1].result.stalled)
            if monitor.state.object and (self._question is None or now > self._question[0] + _ASK_EVERY):
                self._question = now, self._driver.send(hand.controller, _goal(hand.controller, 0.0, self._pull))

    def _let_go(self) -> None:
        self._monitor.let_go()
        self._question = None

    def _in_hand(self, hand: Fingers | Cup, expected: str | None) -> str | None:
        move_group = self._move_group
        scene, layout = move_group.scene(), move_group.robot.chain.layout
        near = scene.links_near(move_group.joint_group.positions, hand.links, _NEAR)
        if expected in layout.models and set(near) & set(layout.models[expected].links):
            return expected
        own = layout.models[move_group.model.name].links
        unknown = SEEN_NAME if expected == SEEN_NAME and not self._driver.simulated else None
        loose = (layout.links[link].model for link in near if link not in own and not layout.links[link].static)
        return next(loose, unknown)

    def _suck(self, cup: Cup, position: float, force: float) -> Any:
        goal = self._driver.send(cup.controller, _goal(cup.controller, position, force))
        self._driver.wait(_LONGEST, lambda: goal.done)
        if not goal.done:
            raise ManipulationError("not_followed", f"{cup.controller.action} has not answered in {_LONGEST:g} s.")
        return goal.result

    def _move(self, hand: Fingers, targets: Array, efforts: Array) -> None:
        """Send the fingers somewhere, and wait until they stand still. A controller's own tolerance is often 1 cm."""
        driver, span = self._driver, np.abs(hand.opened - hand.closed)
        wishes = zip(hand.controllers, targets.tolist(), efforts.tolist(), strict=True)
        goals = [driver.send(each, _goal(each, target, effort)) for each, target, effort in wishes]
        began = moved = driver.time
        before = resting = self.positions(hand)
        while driver.time < began + _LONGEST:
            driver.wait(_LOOK)
            now = self.positions(hand)
            if np.max(np.abs(now - resting) / span) > _TREMBLE:
                resting, moved = now, driver.time
            still = np.max(np.abs(now - before) / span) <= _STILL
            if (still and all(goal.done for goal in goals)) or driver.time > moved + _STALLED:
                return
            before = now
        raise ManipulationError("not_followed", f"the fingers have not come to rest in {_LONGEST:g} s.")


def _goal(controller: ControllerAction, position: float, effort: float) -> Any:
    if controller.kind is GripperCommand:
        return GripperCommand.Goal(GripperSetpoint(position, effort))
    efforts = np.array([effort] if effort else [], float)
    state = JointState(name=list(controller.joints.values()), position=np.array([position]), effort=efforts)
    return ParallelGripperCommand.Goal(state)
