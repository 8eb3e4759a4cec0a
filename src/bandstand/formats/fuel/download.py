"""Downloads an archive from a Fuel server and unpacks it, trusting nothing in it."""

import logging
import tempfile
import time
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from bandstand.formats.fuel.archives import ArchiveError, move_into_place, unpack
from bandstand.support.errors import InputError, Source

MAX_ARCHIVE_BYTES = 2**30
SILENCE_SECONDS = 30.0
TOTAL_SECONDS = 1800.0


class _Refused(Exception):
    """Why a download is given up."""


def download_archive(url: str, version: str, home: Path, source: Source) -> Path:
    """Unpack the zip at `url` into the folder of `home` that is named for its version, whole or not at all."""
    try:
        _check_address(url, url)
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial", dir=home) as scratch:
            logging.getLogger("bandstand").warning("Downloading %s", url)
            archive, unpacked = Path(scratch, "archive.zip"), Path(scratch, "files")
            stated = _save(url, archive)
            unpack(archive, unpacked)
            folder = home / (version if version.isdecimal() else stated if stated.isdecimal() else "0")
            move_into_place(unpacked, folder)
            return folder
    except HTTPError as error:
        error.close()
        problem = f"the server answers {error.code} {error.reason}. Check the owner, name and version."
    except (_Refused, ArchiveError) as error:
        problem = str(error)
    except (URLError, HTTPException, ConnectionError, TimeoutError, ValueError) as error:
        problem = f"{getattr(error, 'reason', None) or error}. Check the address and your network."
    except OSError as error:
        problem = f"{error}. Set BANDSTAND_CACHE to a folder that can be written, if this one cannot."
    raise InputError(f"cannot download {url}: {problem}", source)


def _is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "localhost")


def _check_address(url: str, asked: str) -> None:
    """Allow HTTPS, and plain HTTP on this machine. A server elsewhere may not redirect to this machine."""
    scheme = urlsplit(url).scheme
    if not (scheme in ("http", "https") and _is_local(asked) if _is_local(url) else scheme == "https"):
        raise _Refused(f"{url[:200]} is not an https address of another machine. Download the model yourself.")


class _CheckedRedirects(HTTPRedirectHandler):
    """Holds each redirect to the same rules as the first address."""

    def redirect_request(self, req: Request, fp: Any, code: int, msg: str, headers: Any, newurl: str) -> Request | None:
        try:
            _check_address(newurl, req.full_url)
        except _Refused:
            fp.close()
            raise
        return super().redirect_request(req, fp, code, msg, headers, newurl)


def _save(url: str, archive: Path) -> str:
    """Write the reply to `archive`, and return the version that the server says it is."""
    opener = build_opener(_CheckedRedirects, ProxyHandler({} if _is_local(url) else None))
    too_large = _Refused(f"it is larger than the limit of {MAX_ARCHIVE_BYTES >> 20} MiB. Download it yourself.")
    deadline = time.monotonic() + TOTAL_SECONDS
    request = Request(url, headers={"User-Agent": "bandstand"})
    with opener.open(request, timeout=SILENCE_SECONDS) as reply, archive.open("wb") as file:
        if (reply.length or 0) > MAX_ARCHIVE_BYTES:
            raise too_large
        while chunk := reply.read1(2**20):
            if file.tell() + len(chunk) > MAX_ARCHIVE_BYTES:
                raise too_large
            if time.monotonic() > deadline:
                raise _Refused(f"it takes more than {TOTAL_SECONDS / 60:.0f} minutes. Download it yourself.")
            file.write(chunk)
        return str(reply.headers.get("X-Ign-Resource-Version", "")).strip()[:9]
