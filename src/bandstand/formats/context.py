"""The state that a reader carries through a file and all that it includes, and its look-up of further files."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from bandstand.formats import limits
from bandstand.formats.confinement import OUT_OF_REACH, is_confined, within_reach
from bandstand.formats.fuel import cache_folders, fetch, is_fuel_url
from bandstand.formats.options import ReaderOptions
from bandstand.formats.packages import is_file, is_folder
from bandstand.formats.search import Finder
from bandstand.formats.uris import is_remote
from bandstand.geometry.material import Material
from bandstand.support.errors import Findings, Impact, InputError, Source, suggest
from bandstand.support.reach import Reach, out_of_reach
from bandstand.support.storage import absolute

TEXT = "<text>"
"""The file name of XML that was given as text."""

Need = Literal["essential", "required", "wanted", "optional"]
"""Whether the lack of a file is an error, an error unless `skip_missing`, a finding, or nothing worth a word."""


@dataclass(slots=True, kw_only=True)
class Reading:
    """One reading of a description, from its first file to its last include."""

    findings: Findings
    finder: Finder
    options: ReaderOptions
    overlays: int = 0
    """How many overlays have led to the first file."""
    folders: tuple[Path, ...] = ()
    """The folders of the file that is being read, and of the first file."""
    used_args: set[str] = field(default_factory=set)
    scripts: dict[tuple[str, tuple[Path, ...]], Material | None] = field(default_factory=dict)
    """The materials that have been looked up, by name and script files."""
    parts: int = 0
    _near: dict[tuple[str, tuple[Path, ...]], tuple[Path, ...]] = field(default_factory=dict)
    _search_path: tuple[Path, ...] = ()
    _reaches: dict[tuple[str, tuple[Path, ...]], Reach] = field(default_factory=dict)
    _allowed: dict[tuple[Path, str, tuple[Path, ...]], bool] = field(default_factory=dict)

    @classmethod
    def start(cls, findings: Findings, options: ReaderOptions, overlays: int = 0) -> "Reading":
        """Begin a reading. A search folder that does not exist is refused here."""
        finder = Finder(options.search, options.hints)
        folders = (*finder.named_folders, *cache_folders())
        return cls(findings=findings, finder=finder, options=options, overlays=overlays, _search_path=folders)

    def near(self, source: Source) -> tuple[Path, ...]:
        """Return the folders from which to search for something that is named at `source`."""
        key = (source.file, self.folders)
        if key not in self._near:
            own = absolute(source.file or TEXT).parent
            self._near[key] = tuple(dict.fromkeys((own, *self.folders, *map(absolute, self.options.near))))
        return self._near[key]

    def is_users_own(self, source: Source) -> bool:
        """Whether what stands at `source` may name any path: the user wrote it, or has said so."""
        if is_confined():
            return False
        if self.options.any_path or self.overlays:
            return bool(self.options.any_path)
        if not source.file:  # the name that the user has given, before any file is open
            return not self.folders
        return self.options.any_path is None and source.file == TEXT

    def reach(self, source: Source) -> Reach:
        """Return what a mesh or a script that is named at `source` may name in its turn, besides what is beside it."""
        key = (source.file, self.folders)
        if key not in self._reaches:
            near, world = self.near(source), tuple(map(absolute, self.options.near))
            own = near if source.file == TEXT else (near[0], *self.folders) if source.file else self.folders
            self._reaches[key] = Reach(
                homes=tuple(dict.fromkeys(own)),
                search=self._search_path,
                around=(*world, *map(absolute, self.options.hints)),
                anywhere=bool(self.options.any_path) and not is_confined(),
            )
        return self._reaches[key]

    def allows(self, path: Path, source: Source) -> bool:
        """Whether what stands at `source` may have this file or folder read."""
        key = (path, source.file, self.folders)
        if key not in self._allowed:
            self._allowed[key] = within_reach(path) and (
                self.is_users_own(source)
                or self.reach(source).allows(path, Path(source.file))
                or self.finder.finds_package_of(path, self.near(source))
            )
        return self._allowed[key]

    def why_refused(self, path: Path) -> str:
        """Say why a file that `allows` refuses is not read, and how to allow it."""
        return OUT_OF_REACH if is_confined() else out_of_reach(path)

    def locate(
        self, uri: str, source: Source, what: str, need: Need, *, folder: bool = False, opened: bool = True
    ) -> Path | None:
        """Return the file that `uri` means, or with `folder` the file or folder. `what` names it for the user.

        A file that the description may not name counts as missing, unless it is only to be found and not `opened`.
        """
        uri = re.sub(r"^file:/+(?=package://)", "", uri)  # file://$(find NAME), of a package that is absent
        found = self.finder.find(uri, self.near(source), guess=not folder)
        if found and not within_reach(found.path):
            found = None
        if found and opened and not self.allows(found.path, source):
            self._go_without(f"cannot use {what} {uri!r}", self.why_refused(found.path), source, need)
            return None
        if found and (is_file(found.path) or (folder and is_folder(found.path))):
            if found.doubt:
                self.findings.repaired(source, f"{what} {uri!r} is taken to be {found.path}: {found.doubt}.")
            return found.path
        download = self.options.download and not is_confined()
        try:
            if is_remote(uri) and (path := fetch(uri, download=download, source=source)) and within_reach(path):
                return path
        except InputError as error:
            if need != "optional":
                self._go_without(f"cannot get {what}", error.message[:1].upper() + error.message[1:], source, need)
            return None
        if need == "optional":
            return None
        if is_confined():
            remedy = OUT_OF_REACH
        elif is_remote(uri) and not is_fuel_url(uri):
            remedy = "Only models on Fuel are ever downloaded. Save a copy, and name that."
        elif is_remote(uri):
            remedy = "It is in no cache. Fetch it with --download, or add a folder that holds a copy with --search."
        elif found:
            remedy = f"{found.path} is not an ordinary file. Name one."
        else:
            remedy = self.finder.explain(uri, self.near(source))
        self._go_without(f"cannot find {what} {uri!r}", remedy, source, need)
        return None

    def _go_without(self, problem: str, remedy: str, source: Source, need: Need) -> None:
        if need == "essential":
            raise InputError(f"{problem}. {remedy}", source)
        if need == "required" and not self.options.skip_missing:
            raise InputError(f"{problem}. {remedy} To go on without it, use --skip-missing.", source)
        impact: Impact = "appearance" if need == "wanted" else "behaviour"
        self.findings.ignored(source, f"{problem}, so it is left out. {remedy}", impact)

    def report_unused_args(self, source: Source) -> None:
        """Add a finding for each xacro argument that was given and that no file has asked for."""
        for name in self.options.args:
            if name not in self.used_args:
                choices = suggest(name, sorted(self.used_args)) if self.used_args else "The file takes none."
                self.findings.ignored(source, f"nothing uses the xacro argument {name!r}. {choices}")

    def count(self, parts: int, source: Source) -> None:
        """Note that the description has grown. A few includes of includes can multiply into billions of parts."""
        self.parts += parts
        if self.parts > limits.PARTS:
            message = f"the description has more than the limit of {limits.PARTS:,} models, links, joints and shapes."
            raise InputError(message, source)
