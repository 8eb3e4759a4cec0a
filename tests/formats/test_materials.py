import io
import re

import numpy as np
import pytest
from helpers.sample_meshes import HERE
from PIL import Image

from bandstand.formats.materials import script_material
from bandstand.support.errors import Findings


@pytest.fixture
def look_up(tmp_path):
    def look_up(name, text="// nothing here", **other_scripts):
        for folder in ("scripts", "skins"):
            (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / "skins" / "Oak.png").touch()
        for stem, content in {"main": text, **other_scripts}.items():
            (tmp_path / "scripts" / f"{stem}.material").write_text(content)
        paths = [tmp_path / "scripts" / "main.material", tmp_path / "skins"]
        return script_material(name, paths, HERE, findings := Findings()), list(findings)

    return look_up


def material(header, settings):
    return f"material {header}\n{{\n technique\n {{\n  pass\n  {{\n{settings}\n  }}\n }}\n}}\n"


def test_stock_colours_need_no_script(look_up):
    grey, findings = look_up("Gazebo/Grey")
    assert (grey.ambient, grey.diffuse, findings) == ((0.3, 0.3, 0.3, 1), (0.7, 0.7, 0.7, 1), [])
    assert look_up("Gazebo/BlueTransparent")[0].diffuse == (0, 0, 1, 0.5)


@pytest.mark.parametrize(("name", "mean"), [("Wood", (0.76, 0.51, 0.27)), ("Bricks", (0.56, 0.38, 0.37))])
def test_a_stock_texture_is_a_stand_in_with_the_mean_colour_of_gazebos(look_up, name, mean):
    found, (finding,) = look_up(f"Gazebo/{name}")
    pixels = np.asarray(Image.open(io.BytesIO(found.texture))) / 255
    assert pixels.mean(axis=(0, 1)) == pytest.approx(mean, abs=0.02)
    assert (finding.kind, finding.line) == ("approximated", 7)


def test_a_wrong_name_is_answered_with_the_nearest(look_up):
    found, (finding,) = look_up("Gazebo/red")
    assert found is None
    assert "Did you mean 'Gazebo/Red'?" in finding.message
    assert look_up("__default__") == (None, [])


def test_a_script_gives_colours_and_a_scaled_texture(look_up, tmp_path):
    settings = """ambient .1 .2 .3 // a comment
        /* diffuse 0 0 0 */ diffuse 1 0.5 0 0.25
        specular 0.4 0.4 0.4 1 12.5
        scene_blend alpha_blend
        cull_hardware none
        texture_unit { texture oak.png 2d
            scale 0.5 0.25
            filtering anisotropic }"""
    found, findings = look_up("My Table", material('"My Table"', settings))
    assert (found.ambient, found.diffuse, found.shininess) == ((0.1, 0.2, 0.3, 1), (1, 0.5, 0, 0.25), 12.5)
    assert found.texture.samefile(tmp_path / "skins" / "Oak.png")
    assert (found.texture_repeat, found.double_sided, findings) == ((2, 4), True, [])


def test_opacity_counts_only_where_the_pass_blends(look_up):
    assert look_up("A", material("A", "diffuse 1 0 0 0"))[0].diffuse == (1, 0, 0, 1)


def test_a_material_amends_the_parent_that_it_imports(look_up):
    base = "abstract " + material("Base", "ambient 0 1 0\ndiffuse $tint\ntexture_unit skin {\nscale 0.1 0.1\n}")
    child = 'import * from "base.material"\nmaterial A: Base {\nset $tint "1 0 0"\nset_texture_alias skin Oak.png\n'
    found, findings = look_up("A", child + "technique { pass { ambient 0 0 1 } } }", base=base)
    assert (found.ambient, found.diffuse, found.texture_repeat) == ((0, 0, 1, 1), (1, 0, 0, 1), (10, 10))
    assert (found.texture.name.lower(), findings) == ("oak.png", [])


def test_a_material_may_inherit_from_a_stock_one(look_up):
    found, findings = look_up("A", 'import * from "gazebo.material"\n' + material("A : Gazebo/Red", "emissive 0 1 0"))
    assert (found.diffuse, found.emissive, findings) == ((1, 0, 0, 1), (0, 1, 0, 1), [])


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (material("A", "vertex_program_ref wobble {}"), 7, "has no effect"),
        (material("A", "diffuse 0,5 0 0"), 7, "cannot be read"),
        (material("A", "texture_unit { scale 0 1 }"), 7, "cannot be read"),
        (material("A", "texture_unit { texture gone.png }"), 7, "'gone.png' is not found"),
        (material("A", "texture_unit {}\ntexture_unit {}"), 8, "only the first texture"),
        (material("A", "}\npass { scene_blend add"), 8, "several passes"),
        (material("A : Gone", ""), 1, "'Gone' is not defined"),
        (material("A : A", ""), 1, "inherits from itself"),
        ("material B {\n" + material("A", ""), 0, "braces"),
    ],
    ids=range(9),
)
def test_what_a_script_does_not_get_is_reported_at_its_line(look_up, text, line, message):
    found, (finding,) = look_up("A", text)
    assert (found.name, finding.line, finding.file.endswith("main.material")) == ("A", line, True)
    assert message in finding.message


def test_every_real_script_is_read_with_its_texture(corpus):
    """A material's texture is the first that its script names. The corpus lacks a few of those images."""
    present = 0
    for script in corpus.rglob("*.material"):
        textures = script.parents[1] / "textures"
        for name, body in re.findall(r"(?ms)^material (\S+)(.*?)(?=^material |\Z)", script.read_text()):
            expected = textures / re.search(r"(?m)^\s*texture (\S+)", body)[1]
            found = script_material(name, [script.parent, textures], HERE, findings := Findings())
            assert found.name == name
            if expected.is_file():
                assert found.texture is not None, name
                assert found.texture.samefile(expected)
                present += 1
            else:
                assert found.texture is None
                assert any(f"{expected.name!r} is not found" in each.message for each in findings)
    assert present >= 11
