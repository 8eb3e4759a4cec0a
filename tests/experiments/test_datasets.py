import json

import numpy as np
import pytest
from helpers.small_worlds import box, sdf, sensor, world
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from pytest import approx

import bandstand
from bandstand import Pose
from bandstand.cli.main import main
from bandstand.experiments import write_dataset
from bandstand.experiments.datasets.categories import categories_of
from bandstand.experiments.datasets.coco import annotation
from bandstand.support.errors import InputError

masks = pytest.importorskip("pycocotools.mask")
COCO = pytest.importorskip("pycocotools.coco").COCO
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")

BOXES = world(box("crate_1"), box("crate_2", "0.6 0 0.1 0 0 0"), box("post", "0 0.7 0.1 0 0 0", static=True))
SMALL = {"size": (160, 120), "settle": 0.02, "workers": 0}


def pixels(path):
    with Image.open(path) as image:
        return np.array(image)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=70)).filter(np.any))
def test_a_mask_is_encoded_as_pycocotools_encodes_it(mask):
    ours, theirs = annotation(mask), masks.encode(np.asfortranarray(mask, np.uint8))
    assert ours["segmentation"]["counts"] == theirs["counts"].decode()
    assert (ours["area"], ours["bbox"]) == (masks.area(theirs), masks.toBbox(theirs).tolist())


def test_pycocotools_reads_it_and_depths_masks_and_poses_agree_with_the_shapes(tmp_path):
    coco = COCO(str(write_dataset(BOXES, tmp_path, count=4, **SMALL).path))
    assert [each["name"] for each in coco.cats.values()] == ["crate", "post"] and len(coco.imgs) == 4
    for image in coco.imgs.values():
        assert pixels(tmp_path / image["file_name"]).shape == (120, 160, 3) and coco.imgToAnns[image["id"]]
        depth, instances = pixels(tmp_path / image["depth_file_name"]), pixels(tmp_path / image["mask_file_name"])
        for each in coco.imgToAnns[image["id"]]:
            rows, columns = np.nonzero(mask := coco.annToMask(each))
            assert np.array_equal(mask, instances == each["instance"])
            rays = np.linalg.solve(image["camera"]["matrix"], [columns, rows, np.ones(len(rows))])
            pose = Pose(each["camera_from_model"]["position"], each["camera_from_model"]["quaternion"])
            on_model = pose.inverse().apply((rays * depth[rows, columns] / 1000).T)
            assert np.abs(on_model).max(axis=1) == approx(0.1, abs=1e-3)  # a cube's faces, to the millimetre


def test_neither_workers_nor_resuming_change_a_byte(tmp_path):
    write_dataset(BOXES, tmp_path / "whole", count=3, **SMALL | {"workers": 2})
    for count in (1, 3):
        write_dataset(BOXES, tmp_path / "resumed", count=count, **SMALL)
    for name in ("annotations.json", "images/000002.png"):
        assert (tmp_path / "whole" / name).read_bytes() == (tmp_path / "resumed" / name).read_bytes()
    with pytest.raises(InputError, match="the options"):
        write_dataset(BOXES, tmp_path / "resumed", count=4, seed=1, **SMALL)
    assert write_dataset(BOXES, tmp_path / "resumed", count=1, seed=1, restart=True, **SMALL).images == 1
    assert [each.name for each in (tmp_path / "resumed/images").iterdir()] == ["000000.png"]


def test_the_command_looks_through_a_sensor_at_what_a_file_randomises(tmp_path, capsys):
    lens = (
        "<camera><horizontal_fov>1.5707963</horizontal_fov><image><width>80</width><height>60</height></image></camera>"
    )
    tripod = box(
        "tripod", "-1 0 0.1 0 0 0", static=True, size="0.01 0.01 0.01", on_link=sensor("camera", lens, name="eye")
    )
    (tmp_path / "w.sdf").write_text(world(box("crate"), tripod))
    (tmp_path / "r.yaml").write_text("version: 1\nrandomise:\n  crate.position.x: 0.1\n")
    options = [
        "--camera",
        "eye",
        "--object",
        "cr*",
        "--randomise",
        str(tmp_path / "r.yaml"),
        "--workers",
        "0",
        "--json",
    ]
    assert main(["dataset", str(tmp_path / "w.sdf"), "--out", str(tmp_path / "out"), "--count", "1", *options]) == 0
    assert json.loads(capsys.readouterr().out)["annotations"] == {"crate": 1}
    (only,) = json.loads((tmp_path / "out/annotations.json").read_text())["annotations"]
    assert only["bbox"] == [36, 26, 8, 8]  # 0.2 m at 1 m, with a focal length of 40 pixels


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"objects": ["crte_1"]}, "Did you mean 'crate_1'"),
        ({"camera": "eye"}, "no camera"),
        ({"randomise": {"post.colr": [0, 1]}}, "post.color"),
        ({"count": 0}, "count must be at least 1"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        write_dataset(BOXES, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "annotations.json").write_text("mine")
    with pytest.raises(InputError, match="new or empty"):
        write_dataset(BOXES, tmp_path)


@pytest.mark.parametrize(
    ("same", "other", "categories"),
    [
        ("ur5 ur10", "", "ur5 ur10"),
        ("ur5", "", "ur5"),
        ("can can_2 can3 can_clone_0", "", "can can can can"),
        ("can1 can2 can3", "", "can can can"),
        ("can_5 can_12", "", "can can"),
        ("ur5_1 ur5_2", "ur10_1", "ur5 ur5 ur10"),
        ("ur_5_1 ur_5_2", "ur_10_1 ur_10_2", "ur_5 ur_5 ur_10 ur_10"),
        ("marker_1 marker_3", "marker_2", "marker_1 marker_1 marker_2"),
        ("marker1", "marker2", "marker1 marker2"),
        ("tool", "tool_1", "tool tool_1"),
        ("7 42", "", "7 42"),
    ],
)
def test_only_copies_of_one_model_share_a_category(same, other, categories):
    sizes = dict.fromkeys(same.split(), "1 1 1") | dict.fromkeys(other.split(), "1 1 2")
    with bandstand.load(world(*(box(name, size=size, static=True) for name, size in sizes.items()))) as sim:
        found = categories_of(sim.runtime.layout, list(sizes))
    assert [found[name] for name in sizes] == categories.split()


def test_models_from_one_file_share_a_category_however_they_are_numbered(tmp_path):
    (tmp_path / "can.sdf").write_text(sdf(box("can", static=True)))
    includes = (f"<include><uri>{tmp_path}/can.sdf</uri><name>can{number}</name></include>" for number in (4, 9))
    with bandstand.load(world(*includes)) as sim:
        assert categories_of(sim.runtime.layout, ["can4", "can9"]) == {"can4": "can", "can9": "can"}


def test_a_texture_that_a_mesh_lacks_is_told_once(tmp_path, capsys):
    (tmp_path / "can.obj").write_text("mtllib can.mtl\nusemtl tin\nv 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 3\n")
    (tmp_path / "can.mtl").write_text("newmtl tin\nmap_Kd label.png\n")
    visual = "<visual name='mesh'><geometry><mesh><uri>can.obj</uri></mesh></geometry></visual>"
    (tmp_path / "w.sdf").write_text(world(box("can", on_link=visual)))
    options = ["--count", "2", "--size", "32x24", "--workers", "0", "-o", str(tmp_path / "set")]
    assert main(["dataset", str(tmp_path / "w.sdf"), *options]) == 0
    assert capsys.readouterr().err.count("the texture 'label.png' is not found") == 1
