from pathlib import Path

import numpy as np
import pytest
from helpers.small_worlds import plugin, sdf, world
from helpers.studio import RED, block, camera, pixels, studio, tripod, wall
from PIL import Image

import bandstand

BLINK = Path(__file__).parents[2] / "examples/plugins/blink.py"
SHAPE = "wall::link::shape"


def middle(sim):
    return pixels(sim)[60, 80].tolist()


def in_the_dark(*models, **options):
    scene = "<scene><ambient>0 0 0 1</ambient></scene>"
    white = wall(2, "1 1 1 1").replace("<lighting>0", "<lighting>1")
    text = world(scene, tripod(camera()), white, *models, gravity=0, ground=False)
    return bandstand.load(text, gazebo="classic", **options)


def test_snapshots_keep_a_new_colour_and_a_reset_undoes_it():
    sim = studio(camera(), wall(2, RED))
    assert middle(sim) == [255, 0, 0]
    sim.visual(SHAPE).set(color=(0, 1, 0))
    green = sim.snapshot()
    sim.visual(SHAPE).set(transparency=1)
    assert middle(sim) == [0, 0, 0]
    sim.restore(green)
    assert middle(sim) == [0, 255, 0]
    sim.reset()
    assert middle(sim) == [255, 0, 0]


def test_an_edit_outlasts_a_spawn_but_not_its_own_model(tmp_path):
    Image.new("RGB", (4, 4), (0, 0, 255)).save(tmp_path / "blue.png")
    sim = studio(camera(), wall(2, RED))
    sim.visual(SHAPE).set(color=(1, 1, 1), texture=tmp_path / "blue.png")
    sim.spawn(sdf(block("other", "-5 0 0 0 0 0", "1 1 1")))
    assert middle(sim) == [0, 0, 255]
    sim.remove("wall")
    sim.spawn(sdf(wall(2, RED)))
    assert middle(sim) == [255, 0, 0]


def test_lights_follow_lamberts_law_and_add_to_the_ambient():
    sim = in_the_dark("<light name='sun' type='directional'><specular>0 0 0 1</specular></light>")
    sim.lights["sun"].set(direction=(3, 0, -4), color=(1, 0.5, 0), intensity=0.5)
    assert middle(sim) == pytest.approx(np.array([1, 0.5, 0]) * 255 * 0.6 * 0.5, abs=1)
    sim.light("sun").set(on=False)
    sim.set_scene(ambient=(0, 0, 0.2))
    assert middle(sim) == [0, 0, 51]


@pytest.mark.parametrize(
    "edit", [{"color": "red"}, {"color": (255, 0, 0)}, {"label": 300}, {"temperature": -1}, {"texture": "no.png"}]
)
def test_a_wrong_edit_changes_nothing(edit):
    sim = studio(camera(), wall(2, RED))
    with pytest.raises(bandstand.InputError, match=next(iter(edit))):
        sim.visual(SHAPE).set(transparency=1, **edit)
    assert middle(sim) == [255, 0, 0]


def test_the_example_plugin_blinks_a_light():
    bulb = "<light name='bulb' type='directional'><direction>1 0 0</direction><diffuse>1 0 0 1</diffuse></light></link>"
    blink = plugin(BLINK, light="link::bulb", lamp="link::shape", rate=1)
    sim = in_the_dark(
        block("beacon", "-1 0 0 0 0 0", "0.1 0.1 0.1", inside=blink).replace("</link>", bulb), run_code=True
    )
    images = sim.collect("/cam")
    sim.run(1.2)
    assert [each.to_array()[60, 80, 0] > 200 for each in images] == [True] * 4 + [False] * 5 + [True] * 3
    assert sim.visual("beacon::link::shape").emissive[:3] == (1, 0, 0)
