"""A document and the files that it names, which are saved together or not at all."""

import hashlib
from collections import defaultdict
from pathlib import Path, PurePath

from bandstand.formats.export.names import UniqueNames, portable
from bandstand.support.file_guard import read_output
from bandstand.support.storage import replacing, reserve_outputs, together, unreadable


class Bundle:
    """Collects the files that go into one folder beside `output`: ``robot_sdf_assets`` for ``robot.sdf``."""

    def __init__(self, output: Path) -> None:
        self.output = output
        self.folder = f"{portable(output.name)}_assets"
        self._contents: dict[str, bytes] = {}
        self._by_digest: dict[tuple[bytes, str], str] = {}
        self._stems: dict[str, UniqueNames] = defaultdict(UniqueNames)

    def add(self, wanted: str, content: bytes) -> str:
        """Keep a file, once however often it is given, and return its name inside the folder."""
        stem, suffix = portable(PurePath(wanted).stem).lower(), portable(PurePath(wanted).suffix).lower()
        key = (hashlib.sha256(content).digest(), suffix)
        if key not in self._by_digest:
            name = f"{self._stems[suffix].claim(stem)}.{suffix}"
            self._by_digest[key] = name
            self._contents[name] = content
        return self._by_digest[key]

    def copy(self, path: Path) -> str:
        """Keep a file that exists, and return its name inside the folder."""
        return self.add(path.name, read_bytes(path))

    def uri(self, name: str) -> str:
        """Return how the document refers to a file that was added."""
        return f"{self.folder}/{name}"

    def assets(self) -> dict[str, bytes]:
        """Return the contents of each file by its URI."""
        return {self.uri(name): content for name, content in self._contents.items()}

    def save(self, document: str, *, force: bool) -> tuple[Path, ...]:
        """Write everything, and return the paths with the document's first.

        A file that already has the right contents is left alone. Any other that exists stops it, unless `force`.
        """
        files = {self.output: document.encode()}
        files.update((self.output.parent / uri, content) for uri, content in self.assets().items())
        changed = {path: content for path, content in files.items() if not _holds(path, content)}
        reserve_outputs(changed, force=force)
        with together():
            for path, content in reversed(changed.items()):  # the document is the last to take its place
                with replacing(path) as scratch:
                    scratch.write_bytes(content)
        return tuple(files)


def read_bytes(path: Path) -> bytes:
    """Return a file's contents, or raise an `InputError` that says why it cannot be read."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from error


def _holds(path: Path, content: bytes) -> bool:
    try:
        return path.is_file() and path.stat().st_size == len(content) and read_output(path) == content
    except OSError:
        return False
