"""Actions: goals that take simulated time, give feedback, and can be cancelled."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal
from weakref import WeakValueDictionary

from bandstand.core.run_control import Stop
from bandstand.core.topic_names import absolute
from bandstand.messages.base import Action, Message
from bandstand.messages.conversion import to_command
from bandstand.support.errors import InputError, SimulationError, Source, suggest
from bandstand.support.interruption import call_each, calls_back, uninterrupted

Ending = Literal["succeeded", "aborted", "canceled"]


class Goal:
    """A goal that an action has accepted. A reset, or a restore to before it was sent, aborts it.

    Attributes:
        status: ``executing``, and in the end ``succeeded``, ``aborted`` or ``canceled``.
        feedback: The latest feedback message, or None.
        result: The result message, once the goal has ended.
    """

    def __init__(self, actions: "Actions", action: str, number: int) -> None:
        self._actions, self._action, self._number = actions, action, number
        self._on_feedback: Callable[[Any], object] | None = None
        self.status: Ending | Literal["executing"] = "executing"
        self.feedback: Any = None
        self.result: Any = None

    @property
    def done(self) -> bool:
        """Whether it has ended, in any way."""
        return self.status != "executing"

    @uninterrupted
    def cancel(self) -> None:
        """Ask the action to give the goal up. It does nothing to one that has ended."""
        if not self.done:
            self._actions.servers[self._action].cancel(self._number)

    def wait(self, timeout: float = 600.0) -> Any:
        """Run the simulation until the goal ends, and return its result. `timeout` is in simulated seconds."""
        self._actions.advance(round(timeout / self._actions.step_size), lambda: self.done)
        if not self.done:
            raise SimulationError(f"the goal of {self._action} has not ended after {timeout:g} simulated seconds.")
        return self.result

    def __repr__(self) -> str:
        return f"<Goal of {self._action}: {self.status}>"


@dataclass(frozen=True, slots=True)
class ActionServer:
    """A plugin's end of an action."""

    actions: "Actions"
    name: str
    kind: type[Action]
    accept: Callable[[int, Any], object]
    cancel: Callable[[int], object]

    def feedback(self, number: int, message: Message) -> None:
        """Tell whoever sent the goal with this number how it is going."""
        if goal := self.actions.running.get(number):
            goal.feedback = message
            if goal._on_feedback:
                call_each([partial(goal._on_feedback, message)])

    def finish(self, number: int, status: Ending, result: Message) -> None:
        """End the goal with this number."""
        if goal := self.actions.running.pop(number, None):
            goal.status, goal.result = status, result

    def close(self) -> None:
        """Withdraw the action, and abort its goals."""
        for number in [number for number, goal in self.actions.running.items() if goal._action == self.name]:
            self.finish(number, "aborted", self.kind.Result())
        del self.actions.servers[self.name]


class Actions:
    """The actions that plugins offer, and the goals that are running."""

    def __init__(self, advance: Callable[[int, Stop], None], step_size: float) -> None:
        self.advance, self.step_size = advance, step_size
        self.servers: dict[str, ActionServer] = {}
        self.running: dict[int, Goal] = {}
        self._held: WeakValueDictionary[int, Goal] = WeakValueDictionary()
        self._last_number = 0

    def offer(
        self,
        name: str,
        kind: type[Action],
        accept: Callable[[int, Any], object],
        cancel: Callable[[int], object],
        source: Source,
    ) -> ActionServer:
        """Offer an action, and return the plugin's end of it."""
        if name in self.servers:
            raise InputError(f"two plugins offer the action {name}. Give their models different namespaces.", source)
        self.servers[name] = ActionServer(self, name, kind, accept, cancel)
        return self.servers[name]

    @calls_back
    def send(self, name: str, message: Any, on_feedback: Callable[[Any], object] | None) -> Goal:
        """Check a goal and hand it to its action. One that is rejected is an `InputError`."""
        name = absolute(name)
        if name not in self.servers:
            raise InputError(f"there is no action {name}. {suggest(name, self.servers)}")
        server, refusal = self.servers[name], f"{name} rejects the goal"
        message = to_command(server.kind.Goal, message, refusal)
        number = self._last_number = self._last_number + 1
        goal = self.running[number] = self._held[number] = Goal(self, name, number)
        goal._on_feedback = on_feedback
        try:
            server.accept(number, message)
        except BaseException as error:
            self.running.pop(number, None)
            if isinstance(error, InputError):
                raise InputError(f"{refusal}: {error.message}") from None
            raise
        return goal

    def describe(self) -> dict[str, type[Action]]:
        """Return the type of each action, by name."""
        return {name: server.kind for name, server in sorted(self.servers.items())}

    def save(self) -> dict[int, Any]:
        return {number: (goal._action, deepcopy(goal.feedback)) for number, goal in self.running.items()}

    def load(self, saved: dict[int, Any]) -> None:
        """Run the saved goals again, under the handles that users still hold, and abort all others."""
        for number, goal in list(self.running.items()):
            server = self.servers[goal._action]
            server.finish(number, "aborted", server.kind.Result())
        for number, (name, feedback) in saved.items():
            held = self._held.get(number)
            goal = self.running[number] = held if held and held._action == name else Goal(self, name, number)
            goal.status, goal.feedback, goal.result = "executing", deepcopy(feedback), None
            self._last_number = max(self._last_number, number)

    def reset(self) -> None:
        self.load({})
