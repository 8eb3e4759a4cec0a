"""The link attachers, which weld any two links of the world at a service's request."""

from dataclasses import astuple
from typing import Any

from bandstand.core.handles.link import Link
from bandstand.core.spelling import Spelling
from bandstand.messages.gazebo_ros_link_attacher import Attach
from bandstand.messages.linkattacher_msgs import AttachLink, DetachLink
from bandstand.plugins.classic.base import WorldServices
from bandstand.support.errors import InputError


class _Attacher(WorldServices):
    """Each of its requests has the names of a model, its link, another model and its link, in that order."""

    state: dict[tuple[str, str], bool]
    """Whether each pair of links that it has ever attached is still so, by their scoped names."""

    def before_setup(self) -> None:
        self.state = {}

    def world_changed(self) -> None:
        links = self.sim.runtime.layout.link_index
        self.state = {pair: held for pair, held in self.state.items() if all(name in links for name in pair)}

    def attach(self, request: Any) -> None:
        """Weld the links of a request where they now are."""
        first, second = self._links(request)
        if first is second:
            raise InputError(f"it cannot attach {first.name!r} to itself.")
        second.weld(first)
        self.state[first.name, second.name] = True

    def detach(self, request: Any) -> None:
        """Undo the weld of a request's links, unless they were also attached the other way round."""
        first, second = self._links(request)
        if (first.name, second.name) not in self.state:
            raise InputError(f"it has not attached {first.name!r} and {second.name!r}, in that order.")
        if self.state[first.name, second.name] and not self.state.get((second.name, first.name)):
            second.unweld(first)
        self.state[first.name, second.name] = False

    def _links(self, request: Any) -> tuple[Link, Link]:
        model, link, other_model, other_link = astuple(request)
        return self.sim.model(model).link(link), self.sim.model(other_model).link(other_link)


class LinkAttacher(_Attacher):
    """Serves `/link_attacher_node/attach` and `/link_attacher_node/detach`, for any number of pairs of links."""

    spellings = (Spelling("ROS 1", "libgazebo_ros_link_attacher.so"),)

    def setup(self) -> None:
        self.offer(
            {
                "/link_attacher_node/attach": (Attach, self._on_attach),
                "/link_attacher_node/detach": (Attach, self._on_detach),
            }
        )

    def _on_attach(self, request: Attach.Request) -> Attach.Response:
        self.attach(request)
        return Attach.Response(True)

    def _on_detach(self, request: Attach.Request) -> Attach.Response:
        self.detach(request)
        return Attach.Response(True)


class IfraLinkAttacher(_Attacher):
    """Serves `ATTACHLINK` and `DETACHLINK`, for one pair of links at a time."""

    spellings = (Spelling("ROS 2", "libgazebo_link_attacher.so"),)

    def setup(self) -> None:
        self.offer({"ATTACHLINK": (AttachLink, self._on_attach), "DETACHLINK": (DetachLink, self._on_detach)})

    def _on_attach(self, request: AttachLink.Request) -> AttachLink.Response:
        if held := next((pair for pair, holds in self.state.items() if holds), None):
            raise InputError(f"it holds one pair at a time. Detach {held[0]!r} and {held[1]!r} first.")
        self.attach(request)
        return AttachLink.Response(True, _told("ATTACHED", request))

    def _on_detach(self, request: DetachLink.Request) -> DetachLink.Response:
        self.detach(request)
        return DetachLink.Response(True, _told("DETACHED", request))


def _told(deed: str, request: AttachLink.Request) -> str:
    """Return the answer in the form that the real plugin gives it, which clients may parse."""
    return "{}: {{MODEL , LINK}} -> {{{} , {}}} -- {{{} , {}}}.".format(deed, *astuple(request))
