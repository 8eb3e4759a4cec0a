"""Unpacks ZIP archives, trusting nothing in them: Fuel's downloads, and worlds that were saved with their meshes."""

import hashlib
import shutil
import stat
import tempfile
import zipfile
import zlib
from pathlib import Path

from bandstand.formats.fuel.address import is_plain_name
from bandstand.support.errors import InputError, Source
from bandstand.support.storage import cache_folder

MAX_UNPACKED_BYTES = 2 * 2**30
MAX_FILES = 20_000


class ArchiveError(Exception):
    """Why an archive is not unpacked."""


def unpacked_folder(archive: Path) -> Path:
    """Return a folder in the cache with an archive's files. If they are all in one folder, it is that one."""
    try:
        with archive.open("rb") as file:
            folder = cache_folder("archives", hashlib.file_digest(file, "sha256").hexdigest()[:16])
        if not folder.is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".partial", dir=folder.parent) as scratch:
                unpack(archive, Path(scratch, "files"))
                move_into_place(Path(scratch, "files"), folder)
        entries = [each for each in folder.iterdir() if each.name != "__MACOSX" and not each.name.startswith(".")]
    except (ArchiveError, OSError) as error:
        raise InputError(f"cannot unpack this archive: {error}", Source(str(archive))) from None
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else folder


def move_into_place(unpacked: Path, folder: Path) -> None:
    """Rename a folder, unless another process has been quicker to make the same one."""
    try:
        unpacked.replace(folder)
    except OSError:
        if not folder.is_dir():
            raise


def unpack(archive: Path, folder: Path) -> None:
    """Check the whole list of members, then write plain files only. `zipfile` reads no more than a member declares."""
    try:
        with zipfile.ZipFile(archive) as members:
            files = [member for member in members.infolist() if not member.filename.endswith(("/", "\\"))]
            if not 0 < len(files) <= MAX_FILES:
                raise ArchiveError(f"it has {len(files):,} files, and must have from 1 to {MAX_FILES:,}.")
            if sum(member.file_size for member in files) > MAX_UNPACKED_BYTES:
                raise ArchiveError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB.")
            for member, path in [(member, folder.joinpath(*_parts(member))) for member in files]:
                path.parent.mkdir(parents=True, exist_ok=True)
                with members.open(member) as packed, path.open("wb") as file:
                    shutil.copyfileobj(packed, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, FileExistsError) as error:
        raise ArchiveError(f"it is not a whole zip archive ({error}). Get it again.") from error


def _parts(member: zipfile.ZipInfo) -> list[str]:
    """Return where a member goes. Fuel's own archives may start names with a slash, which means their own top."""
    parts = [part for part in member.filename.replace("\\", "/").split("/") if part not in ("", ".")]
    if not 0 < len(parts) <= 32 or not all(map(is_plain_name, parts)):
        raise ArchiveError(f"its member {member.filename[:200]!r} would land outside its folder. Nothing was unpacked.")
    if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG):
        raise ArchiveError(f"its member {member.filename[:200]!r} is a link or a device. Nothing was unpacked.")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without bound
        raise ArchiveError(f"its member {member.filename[:200]!r} has an unusual compression. Nothing was unpacked.")
    return parts
