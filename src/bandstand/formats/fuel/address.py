"""Parses a Fuel URL into its server, owner, name, version and file."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

_URL = re.compile(
    r"(?P<server>https?://(?P<host>[a-z0-9][a-z0-9.-]*(:\d{1,5})?))/+(?:(?P<api>\d+\.\d+)/+)?(?P<owner>[^/]+)/+"
    r"(?P<kind>models|worlds)/+(?P<name>[^/]+)(?:/+(?P<version>\d{1,9}|tip))?(?:/+files(?=/|$))?(?P<file>/.*)?",
    re.IGNORECASE | re.ASCII,
)
MAIN_HOSTS = ("fuel.gazebosim.org", "fuel.ignitionrobotics.org", "api.ignitionfuel.org")
"""One service, under its present and former names."""


class Resource(NamedTuple):
    """The parts of a Fuel URL, without their percent signs."""

    server: str
    api: str
    owner: str
    kind: str
    name: str
    version: str
    """A number, or ``tip`` for the latest."""
    file: tuple[str, ...]

    @property
    def host(self) -> str:
        """The server without its scheme."""
        return self.server.partition("://")[2]

    @property
    def archive_url(self) -> str:
        """Where the zip archive of the whole model or world is."""
        server = f"https://{MAIN_HOSTS[0]}" if self.host in MAIN_HOSTS else self.server
        parts = (self.api, self.owner, self.kind, self.name, self.version, f"{self.name}.zip")
        return "/".join((server, *map(quote, parts)))


def parse_url(url: str) -> Resource | None:
    """Return the parts of ``https://server/1.0/owner/models/name[/version][/files/path]``, or None."""
    match = _URL.fullmatch(re.split(r"[?#]", url.strip())[0])
    if match is None:
        return None
    owner, name = unquote(match["owner"]), unquote(match["name"])
    file = tuple(unquote(part) for part in (match["file"] or "").split("/") if part not in ("", "."))
    if not all(map(is_plain_name, (owner, name, *file))):
        return None
    version = (match["version"] or "tip").lower()
    return Resource(match["server"].lower(), match["api"] or "1.0", owner, match["kind"].lower(), name, version, file)


def is_plain_name(name: str) -> bool:
    """Whether a name stays one entry of its folder on every system."""
    return bool(name.strip(". ")) and len(name) < 256 and not re.search(r"[/\\:\x00-\x1f\ud800-\udfff]", name)
