"""Takes apart the URIs by which a description names files: ``model://``, ``package://``, Fuel URLs and paths."""

import os
import re
from urllib.parse import unquote

_PACKAGE = re.compile(
    r"(?:file://|package://|model://)?(?:\$\(\s*find(?:-pkg-share)?\s+([^\s)]+)\s*\)|package://([^/]+))"
)
_FUEL = re.compile(r"https?://[^/]+/(?:[\d.]+/)?[^/]+/(?:models|worlds)/([^/]+)(?:/(?:\d+|tip))?(?:/files/(.*))?/?")


def fuel_model(uri: str) -> str:
    """Return the name of the model that a Fuel URL asks for whole, or nothing."""
    found = _FUEL.fullmatch(uri)
    return unquote(found[1]) if found and not found[2] else ""


def is_remote(uri: str) -> bool:
    """Whether a URI is an HTTP or HTTPS address."""
    return uri.startswith(("http://", "https://"))


def split_uri(uri: str) -> tuple[str, str, str]:
    """Return the kind of a URI, the model or package that it names if any, and the path within that."""
    if found := _PACKAGE.match(uri):
        return "package", found[1] or found[2], uri[found.end() :].lstrip("/")
    if is_remote(uri):
        found = _FUEL.fullmatch(uri)
        return ("fuel", unquote(found[1]), unquote(found[2] or "")) if found else ("remote", "", "")
    if uri.startswith("model://"):
        name, _, rest = uri.removeprefix("model://").lstrip("/").partition("/")
        return "model", name, rest.lstrip("/")
    path = uri.removeprefix("file://")
    path = path[1:] if re.match(r"/[A-Za-z]:[/\\]", path) else path
    return "path", "", os.path.expanduser(path) if path.startswith("~/") else path  # noqa: PTH111
