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
    active, looks = {manager: _active(sim, manager) for manager in managers}, sim.runtime.looks
    forces: Any = sim.plugins.get(FORCE_SYSTEM)
    pending = forces and forces.pending()
    sim.reset(keep_time=keep_time)
    sim.runtime.looks = {key: edit for key, edit in looks.items() if key[0] == "light"} | sim.runtime.looks
    if forces:
        forces.resume(pending)
    for manager, wanted in active.items():  # a manager keeps what a spawner has loaded, but not a mere switch
        if (now := _active(sim, manager)) != wanted:
            switch = SwitchController.Request(
                activate_controllers=[name for name in wanted if name not in now],
                deactivate_controllers=[name for name in now if name not in wanted],
                strictness=SwitchController.Request.BEST_EFFORT,
            )
            sim.call(f"{manager}/switch_controller", switch)


def _active(sim: Simulation, manager: str) -> list[str]:
    return [each.name for each in sim.call(f"{manager}/list_controllers").controller if each.state == "active"]
