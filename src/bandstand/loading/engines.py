"""Physics engines by name. Each is imported only when it is chosen.

Another package adds one as an entry point in the group ``bandstand.engines``, which names a class that implements
`Engine`.
"""

from pkgutil import resolve_name

from bandstand.physics.engine import Engine
from bandstand.support.errors import InputError, suggest
from bandstand.support.extras import missing

_GROUP = "bandstand.engines"
_BUILT_IN = {
    "mujoco": "bandstand.physics.mujoco.engine:MujocoEngine",
    "dart": "bandstand.physics.dart.engine:DartEngine",
}
_EXTRAS = {"dartpy": "dart"}
"""The extra that installs each library."""


def engine_named(name: str) -> type[Engine]:
    """Import the class of a built-in or installed engine, and check that it has all that `Engine` asks for."""
    homes = _BUILT_IN if name in _BUILT_IN else _installed() | _BUILT_IN
    if name not in homes:
        raise InputError(f"there is no engine {name!r}. {suggest(str(name), homes)}")
    try:
        engine: type[Engine] = resolve_name(homes[name])
    except (ImportError, AttributeError, ValueError) as error:
        if isinstance(error, ModuleNotFoundError) and error.name in _EXTRAS:
            raise missing(_EXTRAS[error.name], f"the engine {name!r} needs {error.name}") from None
        raise InputError(f"the engine {name!r} cannot be loaded from {homes[name]}: {error}") from error
    if lacking := [member for member in vars(Engine) if not member.startswith("_") and not hasattr(engine, member)]:
        raise InputError(f"{homes[name]} is not an engine: it lacks {', '.join(lacking)}.")
    return engine


def _installed() -> dict[str, str]:
    from importlib.metadata import entry_points  # reading the metadata of every package is slow

    return {entry.name: f"{entry.module}:{entry.attr or ''}" for entry in entry_points(group=_GROUP)}
