"""Bounding a data set's camera, naming its categories, varying its looks, and photographing it."""

import json

import numpy as np
import pytest
from helpers.small_worlds import box, sensor, tags, world
from PIL import Image
from pytest import approx

import bandstand
from bandstand.cli.main import main
from bandstand.experiments import write_dataset
from bandstand.experiments.running import Pool, here_first
from bandstand.render.photo.settings import Photo
from bandstand.support.errors import InputError

SMALL = {"size": (64, 48), "settle": 0, "workers": 0}
WALLS = [
    box(f"wall_{number}", f"{x} {y} 0.6 0 0 0", size=size, static=True)
    for number, (x, y, size) in enumerate(
        [(1, 0, "0.1 2.1 1.2"), (-1, 0, "0.1 2.1 1.2"), (0, 1, "2.1 0.1 1.2"), (0, -1, "2.1 0.1 1.2")]
    )
]
SOFA = box("sofa", "0.3 0 0.3 0 0 0", size="0.6 1.2 0.6", static=True)
HUT = world(*WALLS, SOFA, box("shed", "6 0 0.3 0 0 0", static=True))
FURNITURE = world(
    *(box(name, f"{x} 0 0.1 0 0 0") for x, name in enumerate(("stool_1", "stool_2", "crate", "lamp"))), SOFA
)


def written(source, folder, **options):
    return json.loads(write_dataset(source, folder, **SMALL | options).path.read_text())


def places(coco):
    return np.array([image["camera"]["world_from_camera"]["position"] for image in coco["images"]])


def in_the_hut(coco):
    return (np.abs(places(coco)[:, :2]) < 0.95).all(axis=1) & (places(coco)[:, 2] < 1.2)


def pictures(folder, kind="images"):
    return np.array([np.array(Image.open(path)) for path in sorted((folder / kind).iterdir())], int)


def test_the_camera_is_indoors_with_its_object_unless_it_is_let_out(tmp_path):
    assert in_the_hut(inside := written(HUT, tmp_path / "a", count=12, objects=["sofa"])).all()
    assert len(inside["annotations"]) == 12
    assert not in_the_hut(written(HUT, tmp_path / "b", count=12, objects=["sofa"], indoors=False)).all()
    assert not in_the_hut(written(HUT, tmp_path / "c", count=4, objects=["shed"])).any()


def test_a_roof_is_seen_from_under_it(tmp_path):
    roof = box("roof", "0 0 1.25 0 0 0", size="2.1 2.1 0.1", static=True)
    assert in_the_hut(written(world(*WALLS, SOFA, roof), tmp_path, count=12, objects=["roof", "sofa"])).all()


def test_the_camera_does_not_stare_at_a_blank_wall(tmp_path):
    long_wall = box("wall", "0 0 1.5 0 0 0", size="0.1 6 3", static=True)
    coco = written(world(long_wall), tmp_path, count=12, region=(0.2, -1, 1, 4, 1, 2))
    assert max(each["area"] for each in coco["annotations"]) <= 0.9 * 64 * 48


def test_kept_indoors_it_turns_to_the_objects_that_it_can_see(tmp_path):
    coco = written(HUT, tmp_path, count=8, objects=["sofa", "shed"], indoors=True)
    assert in_the_hut(coco).all()
    assert [each["model"] for each in coco["annotations"]] == ["sofa"] * 8


@pytest.mark.parametrize(
    ("region", "low", "high"),
    [((3, 4, 1, -2, 3, 1), (-2, 3, 1), (3, 4, 1)), ((0, -3, 2, -1), (0, -3, 0.3), (2, -1, 2))],
)
def test_the_camera_stays_in_its_region_and_still_sees_something(tmp_path, region, low, high):
    coco = written(FURNITURE, tmp_path, count=10, region=region)
    assert ((places(coco) >= np.subtract(low, 1e-9)) & (places(coco) <= np.add(high, 1e-9))).all()
    assert places(coco)[:, 0].std() > 0.2
    assert {each["image_id"] for each in coco["annotations"]} == set(range(1, 11))


def test_named_categories_merge_models_and_come_first_in_their_order(tmp_path):
    named = {"seat": ["sofa", "stool"], "box": "cr*", "other": "*o*"}
    coco = written(FURNITURE, tmp_path, count=8, objects=["lamp"], categories=named)
    names = {each["id"]: each["name"] for each in coco["categories"]}
    assert list(names.items()) == [(1, "seat"), (2, "box"), (3, "other"), (4, "lamp")]
    found = {each["model"]: names[each["category_id"]] for each in coco["annotations"]}
    assert found == {
        "sofa": "seat",
        "stool_1": "seat",
        "stool_2": "seat",
        "crate": "box",
        "lamp": "lamp",
        "ground_plane": "other",
    }


def test_each_variation_changes_its_own_part_of_a_fixed_view(tmp_path):
    (tmp_path / "sign.obj").write_text("v 1 1 -1\nv 1 -1 -1\nv 1 0 1\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n")
    sign = f"<visual name='sign'><geometry><mesh>{tags(uri='sign.obj')}</mesh></geometry></visual>"
    eye = sensor("camera", tags(camera=tags(horizontal_fov=0.3, image=tags(width=8, height=8))), name="eye")
    post = box("post", "0 0 5 0 0 0", size="0.01 0.01 0.01", static=True, on_link=sign + eye)
    sun = "<light name='sun' type='directional'><direction>1 0 -1</direction></light>"
    (tmp_path / "w.sdf").write_text(world(post, sun))

    def varies(*vary):
        folder = tmp_path / "-".join(("set", *vary))
        write_dataset(bandstand_classic, folder, count=3, camera="eye", vary=vary, settle=0, workers=0)
        return bool(np.ptp(pictures(folder), axis=0).any())

    def bandstand_classic():
        return bandstand.load(tmp_path / "w.sdf", gazebo="classic")

    assert [varies(), varies("colors", "poses"), varies("lights"), varies("materials")] == [False, False, True, True]


def test_photographs_have_the_depths_masks_and_annotations_of_ordinary_pictures(tmp_path):
    (tmp_path / "skies").mkdir()
    for name, color in ("red", (255, 0, 0)), ("blue", (0, 0, 255)):
        Image.new("RGB", (8, 4), color).save(tmp_path / f"skies/{name}.png")
    plain = written(FURNITURE, tmp_path / "plain", count=6, vary=["poses"])
    assert (
        written(FURNITURE, tmp_path / "photo", count=6, vary=["poses"], photo=Photo(environment=tmp_path / "skies"))
        == plain
    )
    for kind in ("depth", "masks"):
        assert np.array_equal(pictures(tmp_path / "plain", kind), pictures(tmp_path / "photo", kind))
    assert set(pictures(tmp_path / "photo").mean(axis=(1, 2)).argmax(axis=1)) == {0, 2}


def test_a_soft_body_is_an_object(tmp_path):
    sizes = tags(size="1 1", count="3 3")
    cloth = f"<model name='cloth'>{tags(pose='0 0 1 0 0 0')}<bandstand:soft_body>{sizes}</bandstand:soft_body></model>"
    assert [each["model"] for each in written(world(cloth), tmp_path, count=2)["annotations"]] == ["cloth"] * 2


def test_the_command_takes_all_of_it(tmp_path, capsys):
    (tmp_path / "w.sdf").write_text(HUT)
    steering = "--region -0.9,-0.9,0,0 --indoors --category seat=sofa --category wall=wall_* --vary lights,materials"
    options = f"{steering} --object sofa --count 2 --size 32x24 --samples 1 --exposure -1 --json".split()
    assert main(["dataset", str(tmp_path / "w.sdf"), "-o", str(tmp_path / "set"), *options]) == 0
    assert list(json.loads(capsys.readouterr().out)["annotations"]) == ["seat", "wall"]
    coco = json.loads((tmp_path / "set/annotations.json").read_text())
    assert in_the_hut(coco).all() and (places(coco)[:, :2] <= 0).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"region": (0, 0, 1)}, "two opposite corners"),
        ({"region": (0, 0, 1, np.nan)}, "region's corner"),
        ({"indoors": True}, "no place indoors"),
        ({"categories": {"seat": "sofaa"}}, "Did you mean 'sofa'"),
        ({"categories": {"seat": []}}, "names with patterns"),
        ({"vary": ["light"]}, "Did you mean 'lights'"),
        ({"camera": "eye", "region": (0, 0, 1, 1), "size": None}, "Leave out region"),
        ({"photo": Photo(environment="absent.hdr")}, "absent.hdr"),
        ({"photo": 4}, "bandstand.Photo"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        written(FURNITURE, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("setup", "here"), [(1e9, 5), (-1.0, 2)])
def test_other_processes_take_over_only_when_that_is_sooner(setup, here):
    others = Pool(lambda _, item: ("there", item), workers=0)
    others.workers = 2
    with here_first.HereFirst(lambda item: ("here", item), others, 5, setup) as pool:
        found = [outcome.value for outcome in pool.map(range(5))]
    assert found == [("here" if item < here else "there", item) for item in range(5)]


def test_a_still_is_photographed_from_python_and_from_the_command_line(tmp_path):
    (tmp_path / "w.sdf").write_text(FURNITURE)
    flags = ["--size", "40x30", "--sun-size", "10", "--exposure", "0", "-o", str(tmp_path / "a.png")]
    assert main(["render", str(tmp_path / "w.sdf"), *flags]) == 0
    with bandstand.load(tmp_path / "w.sdf") as sim:
        taken = bandstand.picture(sim, size=(40, 30), photo=Photo(sun_size=np.radians(10), exposure=0))
        assert np.array(Image.open(tmp_path / "a.png")) == approx(taken)
        assert not np.array_equal(taken, bandstand.picture(sim, size=(40, 30)))
