"""Turns the materials of Ogre scripts into ours, following their imports and inheritance."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import isfinite
from pathlib import Path
from typing import Any

from bandstand.formats.materials.script import Statement, read_script
from bandstand.formats.materials.stock import stock_material, stock_names
from bandstand.geometry.files.companions import find_companion, why_refused
from bandstand.geometry.files.reading import Unreadable, color
from bandstand.geometry.material import Material
from bandstand.support.errors import Findings, Source
from bandstand.support.reach import Reach, out_of_reach

_NESTED = ("technique", "pass", "texture_unit")
_MAX_PARENTS = 200
_HINTS = {
    *("receive_shadows", "transparency_casts_shadows", "depth_write", "depth_check", "depth_bias", "depth_func"),
    *("filtering", "max_anisotropy", "mipmap_bias", "shading", "normalise_normals", "cull_software", "max_lights"),
    *("scene_blend", "separate_scene_blend", "alpha_rejection", "alpha_to_coverage", "transparent_sorting"),
    *("iteration", "illumination_stage", "texture_alias", "set", "set_texture_alias"),
}
"""Settings that tune how a graphics card draws the same surface, or that are read elsewhere."""
_DEFAULTS = {
    "tex_address_mode": "wrap",
    "tex_coord_set": "0",
    "colour_op": "modulate",
    "polygon_mode": "solid",
    "colour_write": "on",
    "env_map": "off",
    "rotate": "0",
    "scroll": "0",
    "fog_override": "false",
}


class MaterialLibrary:
    """The scripts at some paths, and those that they import."""

    def __init__(self, paths: Sequence[Path], source: Source, findings: Findings, reach: Reach) -> None:
        self._source, self._findings = source, findings
        self._folders = [path if path.is_dir() else path.parent for path in paths]
        self._reach = replace(reach, homes=(*reach.homes, *self._folders))
        self._defined: dict[tuple[str, str], Statement] = {}
        self._parents = 0
        self._stock_parent = ""
        files = [file for path in paths for file in _scripts_at(path)]
        for file in files:
            if not self._reach.allows(file):
                findings.ignored(source, f"the material script {file.name!r} is not read. {out_of_reach(file)}")
                continue
            try:
                script = read_script(file)
            except Unreadable as error:
                findings.ignored(source, f"the material script {error.about(file)}", impact="appearance")
                continue
            if not script.balanced:
                findings.repaired(
                    Source(str(file)), "the braces of this script do not pair up. Check them.", impact="appearance"
                )
            for statement in script.statements:
                if statement.keyword != "import":
                    self._defined.setdefault((statement.keyword, statement.name), statement)
                elif (found := self._find(statement.words[-1], file)) and found not in files:
                    files.append(found)

    @property
    def names(self) -> list[str]:
        """The names of the materials that the scripts define."""
        return [name for keyword, name in self._defined if keyword == "material"]

    def material(self, name: str) -> Material | None:
        """Return what the first technique draws: its last pass that covers those before it."""
        if (definition := self._defined.get(("material", name))) is None:
            return None
        block = self._inherited(definition, ())
        passes = _of(next((each.block for each in _of(block, "technique")), []), "pass")
        drawn = max((index for index, each in enumerate(passes) if not _blends(each.block)), default=0)
        for extra in passes[drawn + 1 :]:
            self._findings.approximated(
                extra.source, f"{name!r} blends several passes, and only the first is drawn.", impact="appearance"
            )
        material = stock_material(self._stock_parent, self._source, self._findings) or Material()
        return self._with_pass(replace(material, name=name), passes[drawn].block if passes else [], block)

    def _inherited(self, statement: Statement, chain: tuple[int, ...]) -> list[Statement]:
        """Return a statement's block laid over that of its parent, all the way down."""
        own = [
            Statement(each.words, each.source, self._inherited(each, chain)) if each.keyword in _NESTED else each
            for each in statement.block
        ]
        if not statement.parent:
            return own
        parent = self._defined.get((statement.keyword, statement.parent))
        self._parents += 1
        if parent is None and statement.parent in stock_names():
            self._stock_parent = statement.parent
        elif parent is None:
            message = f"the parent {statement.parent!r} is not defined. Import the script that has it."
            self._findings.ignored(statement.source, message, impact="appearance")
        elif id(parent) in chain or len(chain) > 16 or self._parents > _MAX_PARENTS:
            message = f"the parent {statement.parent!r} inherits from itself, or through too many others."
            self._findings.ignored(statement.source, message, impact="appearance")
        else:
            return _overlaid(self._inherited(parent, (*chain, id(parent))), own)
        return own

    def _with_pass(self, material: Material, block: list[Statement], outer: list[Statement]) -> Material:
        variables = {each.words[1]: each.words[2:] for each in _of(outer + block, "set") if len(each.words) > 2}
        aliases = {each.words[1]: each.words[-1] for each in _of(outer, "set_texture_alias") if len(each.words) > 2}
        units = _of(block, "texture_unit")
        for extra in units[1:]:
            self._findings.approximated(
                extra.source, f"only the first texture of {material.name!r} is drawn.", impact="appearance"
            )
        settings = [each for each in block if each.keyword != "texture_unit"]
        for unit in units[:1]:
            names = [unit.name, *(each.name for each in _of(unit.block, "texture_alias"))]
            aliased = [Statement(["texture", aliases[name]], unit.source) for name in names if name in aliases]
            settings += unit.block + aliased
        for setting in {each.keyword: each for each in settings}.values():
            words = [part for word in setting.words[1:] for part in _substituted(word, variables)]
            try:
                material = replace(material, **self._changes(material, setting, words))
            except (ValueError, IndexError, ZeroDivisionError):
                message = f"{' '.join(setting.words)[:80]!r} cannot be read. Check its values."
                self._findings.ignored(setting.source, message, impact="appearance")
        return (
            material if _blends(block) or self._stock_parent else replace(material, diffuse=color(material.diffuse[:3]))
        )

    def _changes(self, material: Material, setting: Statement, words: list[str]) -> dict[str, Any]:
        """Return the fields of a material that one setting of a pass or a texture unit changes."""
        match [setting.keyword, *words]:
            case ["ambient" | "diffuse" | "emissive" | "self_illumination" as key, _, _, _, *_]:
                return {key.replace("self_illumination", "emissive"): color(_numbers(words))}
            case ["specular", _, _, _, *rest]:
                return {"specular": color(_numbers(words[:3])), "shininess": max(0.0, _numbers(["0", *rest])[-1])}
            case ["lighting", switch]:
                return {"lighting": switch not in ("off", "false")}
            case ["cull_hardware", "none" | "clockwise" as side]:
                return {"double_sided": side == "none"}
            case ["scale", _, _]:
                return {"texture_repeat": tuple(_numbers([str(1 / value) for value in _numbers(words)]))}
            case ["texture", name, *_]:
                return {"texture": self._texture(name, words, setting.source)}
            case ["colour_op_ex", "source1", "src_manual", _, _, _, _]:
                flat = color(_numbers(words[3:]), material.diffuse[3])
                return {"ambient": flat, "diffuse": flat, "lighting": False}
            case ["colour_op_ex", "source1", "src_current", *_]:
                return {}
            case ["alpha_op_ex", "source1", "src_manual", _, opacity]:
                return {"diffuse": color(material.diffuse[:3], _numbers([opacity])[0])}
        if setting.keyword not in _HINTS and set(words) != {_DEFAULTS.get(setting.keyword)}:
            message = f"{' '.join(setting.words)[:80]!r} has no effect: only colours and one texture are drawn."
            self._findings.ignored(setting.source, message, impact="appearance")
        return {}

    def _texture(self, name: str, words: list[str], source: Source) -> Path | None:
        script = Path(source.file)
        found = self._find(name, script) or self._find(" ".join(words), script)
        if found is None:
            remedy = why_refused(name, script, self._folders) or "Name its folder in a <uri> of the <script>."
            self._findings.ignored(
                source, f"the texture {name!r} is not found, so a plain colour is drawn. {remedy}", impact="appearance"
            )
        return found

    def _find(self, name: str, script: Path) -> Path | None:
        return find_companion(name, script, self._reach, self._folders)


def _scripts_at(path: Path) -> list[Path]:
    with suppress(OSError):
        if path.is_dir():
            return sorted(each for each in path.iterdir() if each.suffix.lower() == ".material")
        if path.is_file() and path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
            return [path]
    return []


def _of(block: list[Statement], keyword: str) -> list[Statement]:
    return [each for each in block if each.keyword == keyword]


def _blends(block: list[Statement]) -> bool:
    modes = [each.name for each in block if each.keyword in ("scene_blend", "separate_scene_blend")]
    return bool(modes) and modes[-1] not in ("replace", "one zero")


def _overlaid(parent: list[Statement], child: list[Statement]) -> list[Statement]:
    """A nested block amends its namesake in the parent, or the next of its kind if it has no name."""
    merged = list(parent)
    free = [index for index, each in enumerate(parent) if each.keyword in _NESTED]
    for each in child:
        alike = (
            index for index in free if parent[index].keyword == each.keyword and each.name in ("", parent[index].name)
        )
        if (index := next(alike, None)) is None:
            merged.append(each)
        else:
            free.remove(index)
            merged[index] = Statement(parent[index].words, each.source, _overlaid(parent[index].block, each.block))
    return merged


def _substituted(word: str, variables: dict[str, list[str]]) -> Iterator[str]:
    if word in variables:
        yield from " ".join(variables[word]).split()
    else:
        yield word


def _numbers(words: list[str]) -> list[float]:
    values = [float(word.removesuffix("f")) for word in words]
    if not all(map(isfinite, values)):
        raise ValueError(words)
    return values
