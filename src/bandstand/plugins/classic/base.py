"""`WorldServices`, the base of Classic's world plugins, which answer a request that fails with its reason."""

import logging
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from bandstand.core.plugin import Plugin
from bandstand.messages.base import Service
from bandstand.support.errors import InputError

Handlers = Mapping[str, tuple[type[Service], Callable[[Any], Any]]]
"""The type and the handler of each service, by its name."""

log = logging.getLogger("bandstand")


class WorldServices(Plugin):
    """A plugin that Classic loads only from the ``<world>`` itself."""

    needs_model = False

    def offer(self, handlers: Handlers) -> bool:
        """Serve some services and return true, or else report why the plugin does not run."""
        if hasattr(self, "model"):
            reason = "it belongs in the <world> itself, and Gazebo does not load it from a model either"
        elif taken := [name for name in map(self.resolve, handlers) if name in self.sim.services]:
            reason = f"another plugin already offers {taken[0]}. Remove one, or give it a namespace"
        else:
            for name, (kind, handler) in handlers.items():
                self.serve(name, kind, partial(self._answer, name, kind, handler))
            return True
        self.findings.ignored(self.source, f"{self.name} does not run: {reason}.")
        return False

    def _answer(self, name: str, kind: type[Service], handler: Callable[[Any], Any], request: Any) -> Any:
        try:
            return handler(request)
        except InputError as error:
            response = kind.Response()
            if field := next((each for each in ("status_message", "message") if hasattr(response, each)), None):
                setattr(response, field, error.message)
            else:
                log.warning(f"{self.resolve(name)} refuses a request: {error.message}")
            return response
