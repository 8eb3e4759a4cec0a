"""The client of the spawn service, for ``bandstand spawn``."""

import time
from collections.abc import Callable
from typing import Any

from bandstand.bridges.ros2.entities import OK
from bandstand.bridges.ros2.transport import Qos, Transport
from bandstand.messages.cdr import decode
from bandstand.messages.std_msgs import String
from bandstand.support.errors import InputError, SimulationError


def latched_text(transport: Transport, topic: str, timeout: float) -> str:
    """Return the text that a node such as ``robot_state_publisher`` keeps on a topic."""
    reader = transport.reader(topic, String.ros_type, Qos(depth=1, latched=True))
    silence = f"nothing has published on {topic} in {timeout:g} s. Start robot_state_publisher, or use --file."
    return decode(String, _awaited(transport, reader.take, timeout, silence)[-1]).data


def request_spawn(transport: Transport, service: str, request: Any, timeout: float) -> tuple[str, str]:
    """Send a ``SpawnEntity`` request, and return the name of the new model and the text of its findings.

    It waits up to `timeout` wall seconds for the service to appear, and as long again for the answer.
    """
    client = transport.client(service, "simulation_interfaces/srv/SpawnEntity")
    absence = f"nothing has offered {service} in {timeout:g} s. Start 'bandstand run --ros2' with this ROS_DOMAIN_ID."
    _awaited(transport, client.ready, timeout, absence)
    client.send(request)
    response = _awaited(transport, client.take, timeout, f"{service} has not answered in {timeout:g} s.")
    if response.result.result != OK:
        raise InputError(f"the simulator refuses: {response.result.error_message}")
    return response.entity_name, response.result.error_message


def _awaited(transport: Transport, poll: Callable[[], Any], timeout: float, complaint: str) -> Any:
    deadline = time.monotonic() + timeout
    while not (found := poll()):
        if time.monotonic() > deadline:
            raise SimulationError(complaint)
        transport.keep_up()
        time.sleep(0.01)
    return found
