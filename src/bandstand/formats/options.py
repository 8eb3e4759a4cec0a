"""The options with which a file is read. A public function makes them once, and they are passed on whole."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

Search = str | Path | Sequence[str | Path]
"""One folder, or several."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ReaderOptions:
    """Where a reader looks for files, what it does about those that it cannot find, and what it picks from a file."""

    search: tuple[str | Path, ...] = ()
    """Folders in which to look first for models and packages."""
    near: tuple[Path, ...] = ()
    """Folders to search around after the file's own, such as that of the world into which a robot is spawned."""
    args: Mapping[str, str] = field(default_factory=dict)
    """Values for xacro's arguments."""
    skip_missing: bool = False
    """Whether an include or a collision mesh that is not found is a finding, instead of an error."""
    download: bool = False
    """Whether Fuel is asked for what no folder or cache has."""
    world: str | None = None
    """Which world, by name, in a file that has several."""
    physics: str | None = None
    """Which physics profile, by name."""
    any_path: bool | None = None
    """Whether the description is the user's own, and may name any path. None means that XML text may and files not."""
    hints: tuple[Path, ...] = ()
    """Folders that an overlay adds to the search. Unlike `search`, they allow only the packages and models in them."""

    @classmethod
    def from_keywords(
        cls,
        *,
        search: Search = (),
        args: Mapping[str, object] | None = None,
        skip_missing: bool = False,
        download: bool = False,
        world: str | None = None,
        physics: str | None = None,
        any_path: bool | None = None,
    ) -> "ReaderOptions":
        """Make them from the keywords of `bandstand.load`: `search` may be one folder, and `args` need not be text."""
        return cls(
            search=(search,) if isinstance(search, str | Path) else tuple(search),
            args={name: as_xml_text(value) for name, value in (args or {}).items()},
            skip_missing=skip_missing,
            download=download,
            world=world,
            physics=physics,
            any_path=any_path,
        )

    def for_model(
        self, *, search: Search = (), args: Mapping[str, object] | None = None, any_path: bool | None = None
    ) -> "ReaderOptions":
        """Return those for a further model, such as one that is spawned or attached.

        It has its own `args`, its own `search` folders come first, and it has no world or physics profile to pick.
        """
        own = self.from_keywords(search=search, args=args)
        any_path = self.any_path if any_path is None else any_path
        folders = (*own.search, *self.search)
        return replace(self, search=folders, args=own.args, world=None, physics=None, any_path=any_path)


def as_xml_text(value: object) -> str:
    """Return a value as a file would give it. That is `str`, but for ``true`` and ``false``."""
    return str(value).lower() if isinstance(value, bool) else str(value)
