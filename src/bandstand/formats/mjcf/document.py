"""An MJCF file with all that it includes, compiled by MuJoCo, and where each of its elements came from.

MuJoCo resolves defaults, frames and inertias. It reports a line but not a file, so it is given one text with one
element on each line, and a table takes each line back to its place.
"""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

import mujoco

from bandstand.formats import markup
from bandstand.formats.context import Reading
from bandstand.formats.mjcf.limits import DEEPEST_INCLUDE, MOST_INCLUDES, require_modest
from bandstand.formats.mjcf.schema import explain
from bandstand.scene.node import Node
from bandstand.support.errors import NOWHERE, Findings, InputError, Source

_FOLDER_OF = {"mesh": "meshdir", "hfield": "meshdir", "skin": "meshdir", "flexcomp": "meshdir", "texture": "texturedir"}
_STAND_IN_MESH = {"vertex": "0 0 0 0.001 0 0 0 0.001 0 0 0 0.001"}
_STAND_IN_TEXTURE = {"builtin": "flat", "rgb1": "1 1 1", "rgb2": "1 1 1", "width": "1", "height": "1"}
_NAMING = ("name", "model", "file", "class", "childclass", "mesh", "material", "joint", "site", "body")
_SETTLED = ("meshdir", "texturedir", "assetdir", "strippath", "discardvisual", "passthrough")
"""Compiler options that are applied here, or that would lose visuals or pixels."""


class MjcfDocument:
    """MuJoCo's `spec` and compiled `model` of a file, which can trace each element back to its file and line."""

    def __init__(self, root: Node, reading: Reading) -> None:
        self.roots: list[Node] = []
        """The main model and those that it attaches, each with its includes in place."""
        self.missing: dict[Source, str] = {}
        """For each mesh whose file was not found, a sentence that says where it was looked for."""
        self._reading, self._findings = reading, reading.findings
        self._lines: list[Node] = []
        self._attached: dict[str, bytes] = {}
        self._opened = 0
        self.source = root.source
        text = self._text(root, (Path(root.source.file).resolve(),))
        require_modest(self.roots)
        try:
            with remarks_as_findings(self.source, self._findings):
                self.spec = mujoco.MjSpec.from_string(text, include=self._attached)
                self.model = self.spec.compile()
        except (ValueError, mujoco.FatalError, MemoryError) as error:
            raise self._refusal(str(error)) from None

    def node(self, element: Any) -> Node:
        """Return the XML that made an element of the spec, or the root for one that MuJoCo generated."""
        return self._node_in(element.info) or self.roots[-1]

    def all(self, tag: str) -> list[Node]:
        """Return the sections of the main model that have this tag."""
        return self.roots[-1].find_all(tag)

    def _node_in(self, text: str) -> Node | None:
        found = re.findall(r"\bline (\d+)", text)
        return self._lines[int(found[-1]) - 1] if found and 0 < int(found[-1]) <= len(self._lines) else None

    def _refusal(self, message: str) -> InputError:
        node = self._node_in(message) or self.roots[-1]
        reason = re.sub(r"^(XML )?Error: (Schema violation: )?", "", message.strip().partition("\n")[0])
        return InputError(explain(reason.rstrip(". "), node, self.roots), node.source)

    def _text(self, root: Node, trail: tuple[Path, ...]) -> str:
        folder = Path(root.source.file).parent if os.path.isfile(root.source.file) else Path()  # noqa: PTH113
        whole = replace(root, children=tuple(self._included(root, folder, trail)))
        options = {key: value for node in whole.find_all("compiler") for key, value in node.attributes.items()}
        whole = self._located(whole, folder, options, trail)
        self.roots.append(whole)
        blank = "\n" * len(self._lines)
        return blank + "\n".join(self._spelt(whole))

    def _spelt(self, node: Node) -> Iterator[str]:
        for key, value in node.attributes.items():
            if key not in _NAMING and re.search(r"(^|\s)[+-]?nan\b", value, re.IGNORECASE):
                raise InputError(f"{key}={value[:60]!r} of <{node.tag}> is not a number. Write one.", node.source)
        attributes = "".join(
            f" {key}={quoteattr(' '.join(value.split()) if _is_numeric(value) else value)}"
            for key, value in node.attributes.items()
            if ":" not in key and key != "xmlns"
        )
        self._lines.append(node)
        yield f"<{node.tag}{attributes}>"
        for child in node.children:
            yield from self._spelt(child)
        self._lines.append(node)
        yield f"</{node.tag}>"

    def _included(self, parent: Node, folder: Path, trail: tuple[Path, ...]) -> Iterator[Node]:
        for child in parent.children:
            if child.tag == "include":
                root, deeper = self._open(child, folder, trail)
                yield from self._included(root, folder, deeper)
            else:
                yield replace(child, children=tuple(self._included(child, folder, trail)))

    def _open(self, node: Node, folder: Path, trail: tuple[Path, ...]) -> tuple[Node, tuple[Path, ...]]:
        if not node.attributes.get("file"):
            raise InputError(f'<{node.tag}> names no file. Add file="…".', node.source)
        path, absence = self._find(node.attributes["file"], node.source, folder, Path(node.source.file).parent)
        if path is None:
            raise InputError(absence, node.source)
        if path in trail:
            raise InputError(f"{path.name} includes itself, directly or not. Remove one of the includes.", node.source)
        self._opened += 1
        if len(trail) > DEEPEST_INCLUDE or self._opened > MOST_INCLUDES:
            raise InputError(
                f"a model may include {MOST_INCLUDES} files, {DEEPEST_INCLUDE} deep. Merge some of them.", node.source
            )
        return markup.parse(markup.read_text(path, str(path), NOWHERE), str(path)).node(), (*trail, path)

    def _located(self, node: Node, folder: Path, options: dict[str, str], trail: tuple[Path, ...]) -> Node:
        """Give every asset its full path."""
        attributes = dict(node.attributes)
        if node.tag == "compiler":
            attributes = {key: value for key, value in attributes.items() if key not in _SETTLED}
        elif node.tag == "size":
            attributes = {key: value for key, value in attributes.items() if key.startswith("nuser_")}
        elif node.tag == "model":
            text = self._text(*_as_model(node, *self._open(node, folder, trail)))
            attributes["file"] = f"attached_{len(self._attached)}.xml"
            self._attached[attributes["file"]] = text.encode()
        elif node.tag in _FOLDER_OF:
            attributes = self._asset(node, folder, options)
        children = tuple(self._located(child, folder, options, trail) for child in node.children)
        return replace(node, attributes=attributes, children=children)

    def _asset(self, node: Node, folder: Path, options: dict[str, str]) -> dict[str, str]:
        attributes = dict(node.attributes)
        below = options.get(_FOLDER_OF[node.tag], options.get("assetdir", "")).replace("\\", "/")
        beside = Path(node.source.file).parent
        for key in [key for key, value in attributes.items() if key.startswith("file") and value]:
            written = Path(attributes[key].replace("\\", "/"))
            if key == "file":
                attributes.setdefault("name", written.stem)
            name = written.name if options.get("strippath") == "true" else str(written)
            path, absence = self._find(name, node.source, folder / below, beside, beside / below)
            if path is not None:
                attributes[key] = str(path)
                continue
            kept = {key: attributes[key] for key in ("name", "type") if key in attributes}
            if node.tag == "texture":
                self._findings.ignored(node.source, f"the texture is not drawn: {absence}", impact="appearance")
                return kept | _STAND_IN_TEXTURE
            if node.tag != "mesh":
                raise InputError(absence, node.source)
            self.missing[node.source] = absence
            return kept | _STAND_IN_MESH
        return attributes

    def _find(self, name: str, source: Source, *folders: Path) -> tuple[Path | None, str]:
        """Return the file of this name in the first of some folders that has it, or else None and the reason."""
        written = [(folder / name.replace("\\", "/")).absolute() for folder in folders]
        candidates = {os.path.realpath(path): path for path in reversed(written)}
        found = next(filter(os.path.isfile, map(os.path.realpath, written)), None)
        if found is None:
            looked = " and ".join(dict.fromkeys(map(os.path.realpath, written)))
            return None, f"cannot find {name!r}. Looked for {looked}. Correct the path, or put the file there."
        if any(self._reading.allows(candidates[found], each) for each in (self.source, source)):
            return Path(found), ""
        return None, f"cannot use {name!r}. {self._reading.why_refused(Path(found))}"


@contextmanager
def remarks_as_findings(source: Source, findings: Findings) -> Iterator[None]:
    """Turn the warnings that MuJoCo gives inside the block into findings.

    Left alone, MuJoCo prints its warnings and logs them to a file in the working folder.
    """
    remarks: list[str] = []
    handler = mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(remarks.append)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            yield
    finally:
        mujoco.set_mju_user_warning(handler)
    for remark in (*remarks, *(str(warning.message) for warning in caught)):
        if "deprecated" not in remark:
            findings.approximated(source, f"MuJoCo warns: {' '.join(remark.split()).rstrip('.')}.")


def _as_model(node: Node, root: Node, trail: tuple[Path, ...]) -> tuple[Node, tuple[Path, ...]]:
    if root.tag != "mujoco":
        raise InputError(f"the attached file starts with <{root.tag}>. Convert it to MJCF first.", node.source)
    return root, trail


def _is_numeric(value: str) -> bool:
    return re.fullmatch(r"[\s\d.eE+-]+", value) is not None
