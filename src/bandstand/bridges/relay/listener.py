"""`Listener`, a thread that takes the messages of a node's subscriptions.

An executor gathers all of a node's entities twice for each message, which costs more than all the rest of its passage.
"""

from __future__ import annotations

import threading
from contextlib import ExitStack, suppress
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.exceptions import InvalidHandle
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation


class Listener(MutuallyExclusiveCallbackGroup):  # type: ignore[misc]
    """Is the callback group of those subscriptions, so as to keep them from the executor.

    It waits as ``rclpy.wait_for_message`` does, which is the same from Humble on.
    """

    def __init__(self, context: Any) -> None:
        super().__init__()
        self._context, self._open = context, True
        self._subscriptions: tuple[Any, ...] = ()
        self._in_use: tuple[Any, ...] = ()
        self._letting_go = threading.Condition()
        self._change = GuardCondition(None, None, context)
        self._thread = threading.Thread(target=self._listen, daemon=True)
        self._thread.start()

    def can_execute(self, entity: Any) -> bool:
        """Nor does it get their events, since Fast DDS would then wake it for each message."""
        return False

    def add(self, subscription: Any) -> None:
        """Call a raw subscription's callback from now on."""
        self._subscriptions = (*self._subscriptions, subscription)
        self._change.trigger()

    def remove(self, subscription: Any) -> None:
        """Let go of a subscription, and wait for that. While it lasts, its topic cannot be given another type."""
        with self._letting_go:
            self._subscriptions = tuple(each for each in self._subscriptions if each is not subscription)
            self._change.trigger()
            self._letting_go.wait_for(lambda: subscription not in self._in_use)

    def close(self) -> None:
        """End the thread."""
        self._open = False
        self._change.trigger()
        self._thread.join()
        self._change.destroy()

    def _listen(self) -> None:
        while self._open and self._context.ok():
            with suppress(InvalidHandle), ExitStack() as in_use:
                in_use.callback(self._let_go)
                with self._letting_go:
                    subscriptions = self._in_use = self._subscriptions
                for each in (self._context, self._change, *subscriptions):
                    in_use.enter_context(each.handle)
                waits = rclpy_implementation.WaitSet(len(subscriptions), 1, 0, 0, 0, 0, self._context.handle)
                while self._open and subscriptions is self._subscriptions:
                    self._take_next(waits, subscriptions)

    def _let_go(self) -> None:
        with self._letting_go:
            self._in_use = ()
            self._letting_go.notify_all()

    def _take_next(self, waits: Any, subscriptions: tuple[Any, ...]) -> None:
        waits.clear_entities()
        waits.add_guard_condition(self._change.handle)
        for each in subscriptions:
            waits.add_subscription(each.handle)
        waits.wait(-1)
        ready = waits.get_ready_entities("subscription")
        for each in subscriptions:
            with suppress(RuntimeError):  # a peer has sent what cannot be read
                if each.handle.pointer in ready and (taken := each.handle.take_message(each.msg_type, True)):
                    each.callback(taken[0])
