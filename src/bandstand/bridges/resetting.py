"""Resets a simulation for a client, who expects what Gazebo's resets leave alone to be left alone."""

from typing import Any

from bandstand.core.simulation import Simulation
from bandstand.messages.controller_manager_msgs import ListControllers, SwitchController
from bandstand.support.interruption import uninterrupted

FORCE_SYSTEM = "gazebo_ros_force_system"
"""The name under which Classic's force system runs among a simulation's plugins, once a client has used it."""


@uninterrupted
def reset_as_gazebo(sim: Simulation, *, keep_time: bool) -> None:
    """Put every model back where it began, and unless `keep_time`, the clock too.

    Controllers stay loaded and active, and start afresh. Lights keep their edits, and the force system its requests.
    """
    managers = (name.rpartition("/")[0] for name, kind in sim.services.items() if kind is ListControllers)
    controllers, looks = {manager: _states(sim, manager) for manager in managers}, sim.runtime.looks
    forces: Any = sim.plugins.get(FORCE_SYSTEM)
    pending = forces and forces.pending()
    sim.reset(keep_time=keep_time)
    sim.runtime.looks = {key: edit for key, edit in looks.items() if key[0] == "light"} | sim.runtime.looks
    if forces:
        forces.resume(pending)
    for manager, states in controllers.items():
        _bring_to(sim, manager, states)


def _states(sim: Simulation, manager: str) -> dict[str, str]:
    return {each.name: each.state for each in sim.call(f"{manager}/list_controllers").controller}


def _bring_to(sim: Simulation, manager: str, wanted: dict[str, str]) -> None:
    """Take a manager's controllers to some states, by the calls that a spawner would make."""

    def switch(**changes: list[str]) -> None:
        if any(changes.values()):
            sim.call(f"{manager}/switch_controller", {"strictness": SwitchController.Request.BEST_EFFORT, **changes})

    now = _states(sim, manager)
    switch(deactivate_controllers=[name for name, state in now.items() if state == "active" != wanted.get(name)])
    for name in [name for name, state in now.items() if wanted.get(name, "unconfigured") == "unconfigured" != state]:
        sim.call(f"{manager}/unload_controller", {"name": name})
        del now[name]
    for name, state in wanted.items():
        if name not in now:
            sim.call(f"{manager}/load_controller", {"name": name})
        if now.get(name, "unconfigured") == "unconfigured" != state:
            sim.call(f"{manager}/configure_controller", {"name": name})
    switch(activate_controllers=[name for name, state in wanted.items() if state == "active" != now.get(name)])
