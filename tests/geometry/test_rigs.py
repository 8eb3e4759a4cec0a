"""Reading skeletons, key frames and weights from COLLADA and BVH."""

from math import pi

import numpy as np
import pytest
from helpers.puppet import BONES, CAPTURE, KICK, at, channel, puppet
from pytest import approx

from bandstand.geometry.files import read_mesh
from bandstand.geometry.files.rigs import read_rig
from bandstand.geometry.pose_arrays import matrices, rigid_parts
from bandstand.support.errors import NOWHERE, InputError


def rig_of(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_rig(path, NOWHERE, skin=path.suffix == ".dae")


def test_poses_survive_the_trip_through_matrices_whatever_their_turn_and_scale():
    quaternions = np.vstack((np.eye(4), np.random.default_rng(0).normal(size=(50, 4))))
    quaternions /= np.linalg.norm(quaternions, axis=1, keepdims=True)
    _, found = rigid_parts(matrices(np.ones((54, 3)), quaternions) @ np.diag((2.0, 3.0, 0.5, 1.0)))
    assert np.abs((found * quaternions).sum(axis=1)) == approx(1)


@pytest.mark.parametrize("unit", [1.0, 0.01])
def test_a_skin_has_its_bones_keys_and_weights_in_metres(tmp_path, unit):
    skeleton, clip, (binding,) = rig_of(tmp_path / "a.dae", puppet(unit=unit))
    assert (skeleton.names, skeleton.parents) == (tuple(BONES), (-1, 0, 1, 0, 3, 4))
    assert skeleton.rest == approx(np.array([pose.matrix for _, pose in BONES.values()]), abs=1e-7)
    assert clip.at(1)[0] == approx(KICK["hips"][1].matrix, abs=1e-7)
    assert clip.at(2.5)[1] == approx((at(roll=-pi / 4) @ BONES["leg"][1]).matrix, abs=1e-7)  # it repeats
    (part,) = read_mesh(tmp_path / "a.dae", NOWHERE).parts
    assert binding.bones[:, 0].tolist() == np.where(part.vertices[:, 2] < 0, 2, 3).tolist()


def test_channels_of_single_numbers_have_keys_of_their_own(tmp_path):
    steps = "<translate sid='place'>0 0.3 0</translate><rotate sid='turn'>0 0 1 0</rotate>"
    more = channel("hand/turn.ANGLE", (0, 4), (0, 80)) + channel("hand/place.X", (1, 3), (0, 1))
    text = puppet(more=more).replace("<matrix sid='transform'>1 0 0 0 0 1 0 0.3 0 0 1 0 0 0 0 1</matrix>", steps)
    clip = rig_of(tmp_path / "a.dae", text).clip
    assert clip.at(2)[5] == approx(at(0.5, 0.3, 0, yaw=np.radians(40)).matrix)


def test_an_armature_in_centimetres_is_as_large_as_it_is_shown(tmp_path):
    text = puppet(unit=0.01).replace("<unit meter='0.01'/>", "")
    text = text.replace("<node id='hips'", "<node id='armature'><scale>0.01 0.01 0.01</scale><node id='hips'")
    clip = rig_of(tmp_path / "a.dae", text.replace("<node id='figure'>", "</node><node id='figure'>")).clip
    assert clip.positions[1, 0] == approx((0.5, 0.1, 1))


@pytest.mark.parametrize(
    "content",
    [
        CAPTURE,
        CAPTURE.replace("\n", "\r\n").replace("  ", "\t").encode("utf-8-sig"),
        CAPTURE.encode("utf-16"),
        CAPTURE.replace("Back\n  {", "Back {").replace("Frames: 2", "\nFrames:2").rstrip(),
    ],
)
def test_a_capture_turns_each_bone_about_its_channels_in_their_order(tmp_path, content):
    skeleton, clip, _ = rig_of(tmp_path / "a.bvh", content)
    assert (skeleton.names[3], skeleton.parents) == ("Back", (-1, 0, 1, 0, 3, 4))
    z, x, y = np.radians((10, 20, 30))
    assert clip.at(2)[3] == approx((at(0, 1, 0, yaw=z) @ at(roll=x) @ at(pitch=y)).matrix)
    assert clip.at(1)[0, :3, 3] == approx((0.5, 10, 2.5))


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.bvh", "solid", "HIERARCHY"),
        ("a.bvh", CAPTURE[:200], "line 1[0-9]|ends before"),
        ("a.bvh", CAPTURE.replace("Frames: 2", "Frames: 90"), "2 of its 90 frames"),
        ("a.bvh", CAPTURE.replace("1 10 5", "1 nan 5"), "line 44, has a line that is not 21 finite"),
        ("a.bvh", CAPTURE.replace("Time: 2", "Time: 0"), "Frame Time"),
        ("a.bvh", CAPTURE.replace("Yposition", "Yscale"), "'Yscale'"),
        ("a.dae", puppet().replace("<v>2 0", "<v>9 0"), "not listed"),
        ("a.dae", puppet().replace("<vcount>1", "<vcount>2"), "do not match"),
        ("a.dae", puppet().replace("INV_BIND_MATRIX", "OTHER"), "INV_BIND_MATRIX"),
        ("a.dae", puppet().replace("type='JOINT'", "").replace("#hips<", "<"), "no skeleton"),
        ("a.fbx", "anything", "neither COLLADA"),
    ],
    ids=range(11),
)
def test_a_damaged_file_is_refused_with_the_cause(tmp_path, name, text, words):
    with pytest.raises(InputError, match=words):
        rig_of(tmp_path / name, text)
