"""Works out what a request to switch controllers comes to, without changing anything."""

from collections.abc import Collection, Iterable, Sequence

from bandstand.plugins.ros2_control.lifecycle import Lifecycle
from bandstand.support.errors import suggest


def conflicts(manager: Lifecycle, name: str, others: Iterable[str]) -> dict[str, str]:
    """Return those of some controllers that cannot be active beside one, each with what they both want.

    ROS refuses two on one interface. A manager that starts controllers by itself also refuses two on one joint.
    """
    found, controller = {}, manager.controllers[name]
    for other in (manager.controllers[each] for each in others if each != name):
        joints = [] if manager.options.on_request else [each for each in other.claims if each in controller.claims]
        if shared := [f"joint {each!r}" for each in joints] + [e for e in other.commands if e in controller.commands]:
            found[other.name] = shared[0]
    return found


class Switch:
    """The controllers to stop and to start for a request, and what of it cannot be done.

    Args:
        manager: Whose controllers they are.
        activate: The controllers that are to start. One that is to stop too starts afresh.
        deactivate: Those that are to stop.
        force: Whether controllers that are in the way stop too, and those that the new ones need start too.

    Attributes:
        skipped: Why each part was left out that a best-effort switch may leave out and still succeed.
        failed: Why each other part was left out.
    """

    def __init__(
        self, manager: Lifecycle, activate: Sequence[str], deactivate: Sequence[str], *, force: bool = False
    ) -> None:
        self._manager, self._asked, self._force = manager, activate, force
        self.skipped: list[str] = []
        self.failed: list[str] = []
        active = manager.state.active
        self._leaving = [name for name in self._loaded(deactivate) if self._is_news(name, name in active, "not active")]
        self.starting = [name for name in self._loaded(activate) if self._can_start(name)]
        if force:
            needed = manager.chains.with_following(self.starting)
            self.starting += [name for name in needed if name not in self.starting and name not in active]
        while not self._settled():
            pass

    def _loaded(self, names: Sequence[str]) -> list[str]:
        loaded = self._manager.state.loaded
        known = [name for name in dict.fromkeys(names) if name in loaded]
        unknown = [name[:200] for name in names if name not in loaded][:10]
        (self.skipped if known else self.failed).extend(
            f"no controller {name!r} is loaded. {suggest(name, loaded)}" for name in unknown
        )
        return known

    def _is_news(self, name: str, is_news: bool, already: str) -> bool:
        """Where controllers start by themselves, a client cannot know what is already so, and may ask for it."""
        if not is_news and self._manager.options.on_request:
            self.skipped.append(f"{name!r} is {already}.")
        return is_news

    def _can_start(self, name: str) -> bool:
        state = self._manager.state_of(name)
        if state == "unconfigured":
            self.skipped.append(f"{name!r} must be configured first.")
            return False
        return self._is_news(name, state != "active" or name in self._leaving, "already active")

    def _settled(self) -> bool:
        """Work out `stopping`. If some part of the request cannot be done, leave it out and return False."""
        manager, active = self._manager, self._manager.state.active
        staying = [name for name in active if name not in self._leaving]
        displaced = {each for name in self.starting for each in self._displaced_by(name, staying)}
        if self._force:
            displaced.update(manager.chains.with_preceding([*{*self._leaving} - {*self.starting}], staying))
        staying = [name for name in staying if name not in displaced]
        self.stopping = [name for name in active if name not in staying]
        for index, name in enumerate(self.starting):
            unready = self._unready(name, staying + self.starting)
            if fault := unready or self._obstacle(name, staying + self.starting[:index]):
                (self.skipped if unready else self.failed).append(fault)
                self.starting.remove(name)
                return False
        for name in (each for each in self._leaving if each not in self.starting):
            if user := next((each for each in staying if name in manager.chains.following(each)), None):
                self.skipped.append(f"{name!r} cannot stop while {user!r}, which needs it, is active.")
                self._leaving.remove(name)
                return False
        return True

    def _displaced_by(self, name: str, staying: Collection[str]) -> list[str]:
        """Those that started by themselves make way for one that a client has configured, as a spawner does."""
        manager, state = self._manager, self._manager.state
        in_the_way = manager.chains.with_preceding(conflicts(manager, name, staying), staying)
        yielding = self._force or (name in state.announced and state.wanted.isdisjoint(in_the_way))
        return in_the_way if yielding and set(in_the_way).isdisjoint(self._asked) else []

    def _unready(self, name: str, running: Collection[str]) -> str:
        manager = self._manager
        for other in manager.chains.following(name):
            if other not in running:
                return f"{name!r} needs {other!r}. Activate that first, or both together."
        for other in manager.state.loaded[name].fallbacks:
            if other not in manager.controllers:
                return f"{name!r} falls back on {other!r}, which must be loaded and configured first."
            if lack := manager.chains.lack(other):
                return f"{name!r} falls back on {other!r}, which could not start: {lack}."
        return ""

    def _obstacle(self, name: str, running: Iterable[str]) -> str:
        if lack := self._manager.chains.lack(name):
            return f"{name!r} cannot be activated: {lack}."
        for other, wanted in conflicts(self._manager, name, running).items():
            return f"{name!r} needs {wanted}, which {other!r} has. Deactivate that."
        return ""
