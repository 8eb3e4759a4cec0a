"""Services: a request in, a response out, with no simulated time between them."""

from collections.abc import Callable
from typing import Any

from bandstand.core.topic_names import absolute
from bandstand.messages.base import Message, Service
from bandstand.messages.conversion import to_command
from bandstand.support.errors import InputError, Source, suggest
from bandstand.support.interruption import calls_back


class Services:
    """The services that plugins offer."""

    def __init__(self) -> None:
        self._offered: dict[str, tuple[type[Service], Callable[[Any], Message], str]] = {}

    def offer(
        self, name: str, kind: type[Service], handler: Callable[[Any], Message], owner: str, source: Source
    ) -> Callable[[], object]:
        """Offer a service for the plugin that `owner` names, and return what withdraws it."""
        if name in self._offered:
            raise InputError(f"two plugins offer the service {name}. Give their models different namespaces.", source)
        self._offered[name] = (kind, handler, owner)
        return lambda: self._offered.pop(name)

    @calls_back
    def call(self, name: str, request: Any) -> Message:
        """Check a request, hand it to its service, and return the response."""
        name = absolute(name)
        if name not in self._offered:
            raise InputError(f"there is no service {name}. {suggest(name, self._offered)}")
        kind, handler, _ = self._offered[name]
        return handler(to_command(kind.Request, {} if request is None else request, f"cannot call {name}"))

    def owner(self, name: str) -> str:
        """Return the name of the plugin that offers a service."""
        return self._offered[name][2]

    def describe(self) -> dict[str, type[Service]]:
        """Return the type of each service, by name."""
        return {name: kind for name, (kind, _, _) in sorted(self._offered.items())}
