"""`convert`, and every file of the corpus through it."""

import json
import os
import subprocess
from pathlib import Path

import mujoco
import numpy as np
import pytest
from formats.writing.round_trips import differences
from helpers.real_files import manifest
from pytest import approx

from bandstand import build
from bandstand.formats.options import ReaderOptions
from bandstand.formats.reading import read
from bandstand.scene.model import ModelDescription
from bandstand.scene.single_model import laid_out
from bandstand.support.errors import Findings, InputError
from bandstand.tools.convert import convert

BALL = build.model("ball", build.sphere(0.1), pose=(1, 2, 3))
LIBSDFORMAT = """
import json, sys, sdformat
def masses(owner):
    links = [owner.link_by_index(i) for i in range(owner.link_count())] if hasattr(owner, "link_count") else []
    inner = (masses(owner.model_by_index(i)) for i in range(owner.model_count()))
    return sum(link.inertial().mass_matrix().mass() for link in links) + sum(inner)
results = {}
for path in sys.argv[1:]:
    try:
        root = sdformat.Root()
        root.load(path)
        results[path] = masses(root.world_by_index(0) if root.world_count() else root.model())
    except Exception as error:
        results[path] = str(error)
print(json.dumps(results))
"""


@pytest.mark.parametrize(
    ("name", "options", "root"),
    [
        ("a.sdf", {}, "<sdf"),
        ("a.WORLD", {}, "<sdf"),
        ("a.urdf", {}, "<robot"),
        ("a.xml", {}, "<mujoco"),
        ("a.xml", {"format": "urdf"}, "<robot"),
    ],
)
def test_the_extension_or_the_option_gives_the_format(tmp_path, name, options, root):
    assert root in convert(BALL, tmp_path / name, **options).files[0].read_text()


def test_a_world_keeps_its_pace(tmp_path):
    pace = "<real_time_factor>2</real_time_factor><real_time_update_rate>0</real_time_update_rate>"
    (tmp_path / "a.sdf").write_text(f'<sdf version="1.9"><world name="w"><physics>{pace}</physics></world></sdf>')
    back = read(convert(read(tmp_path / "a.sdf", Findings()), tmp_path / "b.sdf").files[0], Findings())
    assert (back.physics.real_time_factor, back.physics.real_time_update_rate, back.extensions) == (2, 0, ())


def test_one_model_can_be_taken_from_a_world(tmp_path):
    back = read(convert(build.world("w", BALL), tmp_path / "a.sdf", model="ball").files[0], Findings())
    assert (type(back), back.name, back.pose.xyz) == (ModelDescription, "ball", (0, 0, 0))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.stl", {}, "cannot tell a format"),
        ("a.sdf", {"format": "mjfc"}, "Did you mean 'mjcf'"),
        ("a.sdf", {"model": "bal"}, "Did you mean 'ball'"),
        ("a.urdf", {"strict": True}, "nothing was written"),
        ("a\0.sdf", {}, "the name of a file"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, name, options, message):
    with pytest.raises(InputError, match=message):
        convert(build.world("w", BALL), tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def unscoped(name, description):
    return name.partition("::")[2] if isinstance(description, ModelDescription) else name


@pytest.fixture(scope="module")
def originals(corpus):
    return {
        entry["id"]: read(
            corpus / entry["path"],
            Findings(),
            ReaderOptions(
                search=tuple(corpus / folder for folder in entry["search"]),
                args=entry["args"],
                skip_missing="missing" in entry or "remote" in entry,
            ),
        )
        for entry in manifest(corpus).values()
    }


@pytest.fixture(scope="module")
def as_sdf(originals, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdf")
    return {name: convert(description, folder / f"{name}.sdf") for name, description in originals.items()}


def test_sdf_keeps_all_of_the_corpus_but_what_it_reports(originals, as_sdf):
    excuses = {"safety": "<safety_controller>", "animations": "has no file", "name": "is written as"}
    for name, done in as_sdf.items():
        before, after = originals[name], read(done.files[0], Findings())
        reported = " ".join(finding.message for finding in done.findings)
        for path in differences(before, after):
            if not path.endswith(("visuals.name", "joints.type", "inertial.mass")):
                assert excuses.get(path.rpartition(".")[2], "nothing excuses it") in reported, (name, path)
        before, after = laid_out(before), laid_out(after)
        for old, new in zip(before.joints, after.joints, strict=True):
            assert new.joint.type == old.joint.type.replace("continuous", "revolute")
        for old, new in zip(before.links, after.links, strict=True):
            assert new.link.inertial.mass == old.link.inertial.mass or new.link.inertial.mass == 1e-8


def test_libsdformat_accepts_all_of_the_corpus_with_the_same_mass(originals, as_sdf):
    python = Path(os.environ.get("GAZEBO_PEERS", ""), "gz", "bin", "python")
    if not python.is_file():
        pytest.skip("needs libsdformat: set GAZEBO_PEERS")
    masses = {
        str(done.files[0]): sum(placed.link.inertial.mass for placed in laid_out(originals[name]).links)
        for name, done in as_sdf.items()
    }
    result = subprocess.run([python, "-c", LIBSDFORMAT, *masses], capture_output=True, text=True, check=True)
    assert json.loads(result.stdout.splitlines()[-1]) == approx(masses, abs=1e-6)


def test_urdf_keeps_the_poses_masses_and_limits_of_the_corpus(originals, tmp_path):
    for name, description in originals.items():
        before = laid_out(description)
        after = laid_out(read(convert(description, tmp_path / f"{name}.urdf").files[0], Findings()))
        links, joints = {each.link.name: each for each in after.links}, {each.joint.name: each for each in after.joints}

        for old in before.links:
            new = links[unscoped(old.name, description).replace("::", "__")]
            assert not list(differences((old.pose, old.link.inertial), (new.pose, new.link.inertial))), (name, old.name)
        for old in before.joints:
            if old.joint.type in ("revolute", "prismatic"):
                new = joints[
                    unscoped(old.name, description).replace("::", "__") + "_joint" * (old.name in before.link_index)
                ]
                assert set(differences(old.joint.axes[0], new.joint.axes[0])) <= {".mimic.joint"}, (name, old.name)


def test_plain_mujoco_loads_the_corpus_with_the_same_poses(originals, tmp_path):
    """Large meshes take a minute more, so they are left out unless BANDSTAND_WHOLE_CORPUS is set."""
    tried = 0
    for name, description in originals.items():
        layout = laid_out(description)
        shapes = [part.shape for placed in layout.links for part in (*placed.link.visuals, *placed.link.collisions)]
        size = sum(path.stat().st_size for path in {shape.path for shape in shapes if hasattr(shape, "path")})
        if size > 300_000 and not os.environ.get("BANDSTAND_WHOLE_CORPUS"):
            continue
        model = mujoco.MjModel.from_xml_path(str(convert(description, tmp_path / f"{name}.xml").files[0]))
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        for placed in layout.links:
            body = data.body(unscoped(placed.name, description))
            assert np.allclose(
                (body.xpos, *body.xmat.reshape(3, 3)), (placed.pose.xyz, *placed.pose.rotation), atol=1e-8
            ), name
        tried += 1
    assert tried > len(originals) / 2
