"""Starts and stops the viewer's viser server, with sharing off and connections from other sites refused."""

import errno
import io
import socket
from contextlib import redirect_stdout
from importlib.util import find_spec
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from bandstand.support.arguments import whole_number
from bandstand.support.errors import InputError
from bandstand.support.extras import missing

if TYPE_CHECKING:
    from viser import ViserServer

LOOPBACK = "127.0.0.1"
FIRST_PORT = 8080


def require_viser() -> None:
    """Raise an `InputError` that names the extra to install, unless viser is there."""
    if find_spec("viser") is None:
        raise missing("viewer", "the viewer needs viser")


def start_server(host: str, port: int | None, label: str) -> "ViserServer":
    """Listen on a port, on any with 0, or with None on the first that is free from `FIRST_PORT`."""
    require_viser()
    if port is not None:
        port = whole_number(port, "the viewer's port", at_least=0, at_most=65535)
    _try_listening(host, port or 0)
    import viser
    from viser._messages import ShareUrlRequest

    with redirect_stdout(io.StringIO()):  # its banner
        server = viser.ViserServer(host, FIRST_PORT if port is None else port, label, verbose=False)
    if port and server.get_port() != port:
        stop_server(server)
        raise _in_use(port)
    sockets = server._websock_server  # noqa: SLF001 - viser has no public way to refuse sharing
    sockets.unregister_handler(ShareUrlRequest)

    async def refuse_other_sites(client: Any) -> None:
        connection = sockets._live_connections[client.client_id]  # noqa: SLF001 - nor to read a request's headers
        if connection.request and not is_own_page(connection.request.headers, host):
            await connection.close(1008, "only the viewer's own page may connect")

    sockets.on_client_connect(refuse_other_sites)
    server.gui.configure_theme(show_logo=False, show_share_button=False, brand_color=(31, 111, 178))
    return server


def stop_server(server: "ViserServer") -> None:
    """Stop a server, without the line that viser would print."""
    with redirect_stdout(io.StringIO()):
        server.stop()


def address(server: "ViserServer") -> str:
    """Return a server's URL. One that listens on every interface goes by this machine's name."""
    host = server.get_host()
    host = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{host}:{server.get_port()}"


def is_own_page(headers: Any, host: str) -> bool:
    """Whether a connection comes from the page that we served. A browser lets every open site reach loopback."""
    if "Origin" not in headers:
        return True
    origin = urlsplit(headers["Origin"])
    if origin.netloc == headers.get("X-Forwarded-Host"):
        return True
    return origin.netloc == headers.get("Host") and (_is_loopback(origin.hostname or "") or not _is_loopback(host))


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _try_listening(host: str, port: int) -> None:
    """viser would move on to another port in silence, and wait for ever at an address that is not this machine's."""
    if not isinstance(host, str) or not host:
        raise InputError(f"the viewer's host must be an address such as {LOOPBACK} or 0.0.0.0, not {host!r}.")
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, TypeError, ValueError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise _in_use(port) from error
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        remedy = f"Give an address of this machine, such as {LOOPBACK}, and a port above 1023."
        raise InputError(f"the viewer cannot listen on {host}:{port}: {reason}. {remedy}") from error


def _in_use(port: int) -> InputError:
    return InputError(f"port {port} is in use, perhaps by another viewer. Choose another, or none for the first free.")
