"""Fills the message packages that bandstand supplies. The installed genpy makes each class when it is first used."""

from __future__ import annotations

import threading
from pathlib import Path
from typing import Any

import genmsg
import genmsg.msg_loader
import genpy.generator

from .interfaces import own_text

_generating = threading.RLock()
"""genpy's generator keeps its state in globals."""


def supply(module: dict[str, Any]) -> None:
    """Give the globals of a ``PACKAGE.msg`` or ``PACKAGE.srv`` the types whose files lie beside its own."""
    folder = Path(module["__file__"]).parent
    parts = ("", "Request", "Response") if folder.name == "srv" else ("",)
    files = {path.stem + part: path for path in sorted(folder.glob(f"*.{folder.name}")) for part in parts}

    def find(name: str) -> Any:
        if name not in files:
            raise AttributeError(f"module {module['__name__']!r} has no attribute {name!r}")
        with _generating:
            if name not in module:
                made = {"__name__": module["__name__"]}
                exec(_source(files[name]), made)
                module.update({each: made[each] for each, path in files.items() if path == files[name]})
        return module[name]

    module.update(__getattr__=find, __all__=list(files), __dir__=lambda: list(files))


def _source(path: Path) -> str:
    package, context = path.parents[1], genmsg.MsgContext.create_default()
    name, text = f"{package.name}/{path.stem}", path.read_text("utf-8")
    if path.suffix == ".srv":
        spec = genmsg.msg_loader.load_srv_from_string(context, text, name)
        for part in (spec.request, spec.response):
            _load_inner(context, part, package)
        return "\n".join(genpy.generator.srv_generator(context, spec, {}))
    spec = genmsg.msg_loader.load_msg_from_string(context, text, name)
    _load_inner(context, spec, package)
    return "\n".join(genpy.generator.msg_generator(context, spec, {}))


def _load_inner(context: Any, spec: Any, package: Path) -> None:
    for kind in map(genmsg.msgs.bare_msg_type, spec.types):
        if "/" in kind and not context.is_registered(kind):
            home, _, name = kind.partition("/")
            text = (package / f"msg/{name}.msg").read_text("utf-8") if home == package.name else own_text(kind)
            _load_inner(context, genmsg.msg_loader.load_msg_from_string(context, text, kind), package)
