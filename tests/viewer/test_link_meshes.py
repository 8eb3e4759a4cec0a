import io
import json
import struct

import numpy as np
from PIL import Image
from pytest import approx

from bandstand import Pose
from bandstand.geometry import primitives
from bandstand.geometry.inertia import Inertial
from bandstand.geometry.material import Material
from bandstand.geometry.pose import IDENTITY
from bandstand.scene.model import Axis, JointDescription, VisualDescription
from bandstand.scene.shapes import Box, Mesh
from bandstand.support.errors import Findings
from bandstand.viewer import link_meshes
from bandstand.viewer.gltf import PlacedMesh, binary_gltf


def test_the_inertia_box_of_a_box_is_that_box():
    size, turn = np.array([0.1, 0.4, 0.9]), Pose.from_xyz_rpy(1, 2, 3, 0.3, -0.5, 1.1)
    tensor = turn.rotation @ np.diag(2 / 12 * ((size**2).sum() - size**2)) @ turn.rotation.T
    pose, found = link_meshes.inertia_box(Inertial.from_tensor(2, turn.xyz, tensor))
    corners = (turn.inverse() @ pose).apply(link_meshes.corners(np.array([-found, found]) / 2))
    assert np.abs(corners) == approx(np.tile(size / 2, (8, 1)))


def test_a_joints_arrow_points_along_its_axis():
    for direction in [(0, 0, 1), (0, 0, -1), (0, 1, 0), (0.6, 0, -0.8)]:
        joint = JointDescription(name="j", type="revolute", parent="a", child="b", axes=(Axis(direction=direction),))
        head = link_meshes.joint_axes([joint], 1.0)[-1].pose.position
        assert head / np.linalg.norm(head) == approx(direction, abs=1e-9)


def test_a_large_texture_is_stored_once_and_smaller(tmp_path):
    Image.new("RGB", (2048, 512), "red").save(tmp_path / "red.png")
    visual = VisualDescription(
        name="v", shape=Box((1, 2, 3)), material=Material(texture=tmp_path / "red.png"), transparency=0.25
    )
    data = binary_gltf(link_meshes.visual_meshes([visual, visual], Findings()))
    total, length = struct.unpack_from("<II", data, 8)
    document = json.loads(data[20 : 20 + length])
    (image,) = document["images"]
    start = 28 + length + document["bufferViews"][image["bufferView"]]["byteOffset"]
    assert total == len(data) and Image.open(io.BytesIO(data[start:])).size == (1024, 256)
    assert document["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] == [1, 1, 1, 0.75]


def test_what_cannot_be_drawn_is_a_finding(tmp_path):
    (tmp_path / "bad.png").write_text("no image")
    visuals = [
        VisualDescription(name="lost", shape=Mesh(tmp_path / "lost.stl")),
        VisualDescription(name="bare", shape=Box((1, 1, 1)), material=Material(texture=tmp_path / "bad.png")),
    ]
    meshes = link_meshes.visual_meshes(visuals, findings := Findings())
    lost, bare = findings
    assert len(meshes) == 1 and b"images" not in binary_gltf(meshes)
    assert "'lost'" in lost.message and "texture of 'bare'" in bare.message


def test_separate_roughness_and_metalness_maps_are_packed_as_gltf_has_them(tmp_path):
    for name, red in (("rough", 200), ("metal", 60), ("normal", 128)):
        Image.new("RGB", (8, 8), (red, red, red)).save(tmp_path / f"{name}.png")
    maps = {"roughness_map": "rough.png", "metalness_map": "metal.png", "normal_map": "normal.png"}
    material = Material(roughness=0.3, metalness=1.0, **{key: tmp_path / name for key, name in maps.items()})
    content = binary_gltf([PlacedMesh(primitives.box((1, 1, 1)), IDENTITY, material)])
    end = 20 + int.from_bytes(content[12:16], "little")
    root = json.loads(content[20:end])
    surface = root["materials"][0]["pbrMetallicRoughness"]
    view = root["bufferViews"][root["images"][surface["metallicRoughnessTexture"]["index"]]["bufferView"]]
    packed = Image.open(io.BytesIO(content[end + 8 + view["byteOffset"] :][: view["byteLength"]]))
    assert all(abs(got - wanted) <= 4 for got, wanted in zip(packed.getpixel((4, 4))[1:], (200, 60), strict=True))
    assert surface["roughnessFactor"] == 0.3 and "normalTexture" in root["materials"][0]
