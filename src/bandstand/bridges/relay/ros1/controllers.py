"""The stand-ins for ``controller_manager``'s scripts, for an installation that lacks that package."""

from __future__ import annotations

import argparse
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Sequence

import rospy

from .interfaces import native
from .nodes import say

_BEST_EFFORT, _STRICT = 1, 2
_STEPS = {
    **{verb: (verb,) for verb in ("load", "unload", "start", "stop")},
    **dict.fromkeys(("spawn", "sp"), ("load", "start")),
    **dict.fromkeys(("kill", "kl"), ("stop", "unload")),
}
_INHIBITING_PERIOD = 3.0


class _Manager:
    """A client of the controller manager in a namespace. Making it waits for the services."""

    def __init__(self, namespace: str = "") -> None:
        self._name = rospy.names.ns_join(namespace, "controller_manager")
        while True:
            with suppress(rospy.ROSException):
                rospy.wait_for_service(f"{self._name}/unload_controller", 10.0)  # which is offered last
                return
            if rospy.is_shutdown():
                raise KeyboardInterrupt
            say("info", f"Waiting for {rospy.resolve_name(self._name)}. Has the robot been spawned in that namespace?")

    def call(self, service: str, **fields: Any) -> Any:
        kind = native(f"controller_manager_msgs/{service.title().replace('_', '')}", "srv")
        return rospy.ServiceProxy(f"{self._name}/{service}", kind)(**fields)

    def take_step(self, verb: str, names: Sequence[str], strictness: int = _STRICT) -> list[str]:
        """Load, unload, start or stop some controllers, and return those for which that has worked."""
        if verb in ("load", "unload"):
            done = [name for name in names if self.call(f"{verb}_controller", name=name).ok]
        else:
            switched = self.call("switch_controller", strictness=strictness, **{f"{verb}_controllers": names}).ok
            done = list(names) if switched else []
        if done:
            say("info", f"{verb.replace('stop', 'stopp').title()}ed controllers: {', '.join(done)}")
        if len(done) < len(names):
            failed = ", ".join(name for name in names if name not in done)
            say("error", f"Failed to {verb} {failed}. The simulator's output says why.")
        return done

    def at_shutdown(self, *steps: tuple[str, Sequence[str]]) -> None:
        """Take some steps when the node ends, unless the simulator has ended first."""

        def take_steps() -> None:
            with suppress(rospy.ServiceException, rospy.ROSException):
                for verb, names in steps:
                    self.take_step(verb, names, _BEST_EFFORT)

        rospy.on_shutdown(take_steps)


def spawner(arguments: Sequence[str]) -> int:
    """Load and start controllers, and take them out again in the end."""
    parser = argparse.ArgumentParser(prog="spawner", description="Run controllers for as long as this program runs.")
    parser.add_argument("controllers", nargs="+", help="Names, or YAML files of controllers.")
    parser.add_argument("--stopped", action="store_true", help="Only load them.")
    parser.add_argument("--namespace", default="", help="The manager's.")
    parser.add_argument("--wait-for", metavar="TOPIC", help="First wait for true on this topic.")
    parser.add_argument("--timeout", "--shutdown-timeout", help="Ignored: it waits for as long as it takes.")
    parser.add_argument("--no-timeout", action="store_true", help="Ignored, likewise.")
    given = parser.parse_args(arguments)
    manager = _Manager(given.namespace)
    while given.wait_for and not rospy.wait_for_message(given.wait_for, native("std_msgs/Bool")).data:
        time.sleep(0.05)
    loaded = manager.take_step("load", [name for word in given.controllers for name in _named_by(word)])
    manager.at_shutdown(("stop", loaded), ("unload", loaded[::-1]))
    if not given.stopped:
        manager.take_step("start", loaded)
    rospy.spin()
    return 0


def unspawner(arguments: Sequence[str]) -> int:
    """Keep controllers stopped, and start them again in the end."""
    parser = argparse.ArgumentParser(prog="unspawner", description="Stop controllers for as long as this program runs.")
    parser.add_argument("controllers", nargs="+")
    names, manager = parser.parse_args(arguments).controllers, _Manager()
    stopped: list[str] = []
    manager.at_shutdown(("start", stopped))
    while not rospy.is_shutdown():
        running = {each.name for each in manager.call("list_controllers").controller if each.state == "running"}
        stopping = sorted(running.intersection(names))
        stopped += set(stopping) - set(stopped)  # first, since Ctrl-C may come at any moment
        manager.take_step("stop", stopping, _BEST_EFFORT)
        time.sleep(_INHIBITING_PERIOD)
    return 0


def controller_manager(arguments: Sequence[str]) -> int:
    """List controllers, or take some through a step or two."""
    parser = argparse.ArgumentParser(prog="controller_manager", description="List or switch controllers.")
    parser.add_argument("command", choices=[*_STEPS, "list", "lc", "list-types", "lt"])
    parser.add_argument("controllers", nargs="*")
    given = parser.parse_args(arguments)
    manager = _Manager()
    if given.command in _STEPS:
        done = [manager.take_step(verb, [name]) for verb in _STEPS[given.command] for name in given.controllers]
        return int(not all(done))
    if given.command in ("list-types", "lt"):
        print(*manager.call("list_controller_types").types, sep="\n")
        return 0
    for each in manager.call("list_controllers").controller:
        interfaces = "+".join(resource.hardware_interface for resource in each.claimed_resources)
        print(f"'{each.name}' - '{interfaces}' ( {each.state} )")
    return 0


def _named_by(word: str) -> list[str]:
    """Return a controller's name, or put a file's controllers on the parameter server and return theirs."""
    if not Path(word).is_file():
        return [word]
    import rosparam

    names = []
    for tree, namespace in rosparam.load_file(word, rospy.get_namespace()):
        rosparam.upload_params(namespace, tree)
        names += tree
    return names
