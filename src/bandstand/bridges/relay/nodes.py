"""rclpy's nodes, each with a thread that runs its callbacks."""

from __future__ import annotations

import threading
from contextlib import contextmanager, suppress
from typing import Any, Iterator, Sequence

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from .listener import Listener

_SPARING = {"use_sim_time": False, "start_type_description_service": False}
"""A relay stamps nothing, so following ``/clock`` would only cost it time."""


@contextmanager
def in_ros(arguments: Sequence[str]) -> Iterator[None]:
    """Join ROS with a program's ``--ros-args``, and leave it so that peers notice at once."""
    rclpy.init(args=["relay", *arguments], signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield
    finally:
        rclpy.try_shutdown()


class SpinningNode:
    """A node with an executor of its own, since each wake of an executor costs by all the entities that it has.

    The `main` node of a program takes its ``--ros-args``, and answers for its parameters. The simulator answers for
    those of the others, which stand for a controller manager and its controllers.
    """

    def __init__(self, name: str, namespace: str = "", *, main: bool = True) -> None:
        self.node = rclpy.create_node(
            name,
            namespace=namespace or "/",
            use_global_arguments=main,
            enable_rosout=main,
            start_parameter_services=main,
            automatically_declare_parameters_from_overrides=True,
            parameter_overrides=[Parameter(key, value=value) for key, value in _SPARING.items()],
        )
        self._listener: Listener | None = None
        self._executor, self._open = SingleThreadedExecutor(), True
        self._executor.add_node(self.node)
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    @property
    def listener(self) -> Listener:
        """What takes the messages of its subscriptions."""
        self._listener = self._listener or Listener(self.node.context)
        return self._listener

    def parameters(self) -> dict[str, Any]:
        """Return the values that the node was started with, by name."""
        given = self.node.get_parameters_by_prefix("")
        values = {name: each.value for name, each in given.items() if name not in _SPARING}
        return {name: value.tolist() if hasattr(value, "tolist") else value for name, value in values.items()}

    def say(self, level: str, text: str) -> None:
        """Log a text. rclpy keeps one severity for each line of source that logs."""
        logger = self.node.get_logger()
        if level == "error":
            logger.error(text)
        elif level == "warning":
            logger.warning(text)
        else:
            logger.info(text)

    def close(self) -> None:
        """Stop the callbacks, and withdraw the node."""
        self._open = False
        self._executor.create_task(lambda: None)  # which ends the wait
        self._thread.join()
        self._executor.shutdown()
        if self._listener:
            self._listener.close()
        self.node.destroy_node()

    def _spin(self) -> None:
        while self._open and rclpy.ok():
            with suppress(Exception):  # an entity was closed under it, or a peer sent what cannot be read
                self._executor.spin_once()
