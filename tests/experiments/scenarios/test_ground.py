"""What ``never_touches`` takes for the ground."""

import pytest
from helpers.scenario_files import write
from pytest import approx

from bandstand.experiments import run_scenario

ROOM = """v -3 -3 0\nv 1 -3 0\nv 1 3 0\nv -3 3 0\nv 1 -3 1\nv 1 3 1\nf 1 2 3\nf 1 3 4\nf 2 5 6\nf 2 6 3\n"""
"""A floor, and a wall at x = 1, in one mesh."""
MESH, PLANE = "<mesh><uri>room.obj</uri></mesh>", "<plane><normal>0 0 1</normal></plane>"
WALL_PLANE = "<plane><normal>-1 0 0</normal></plane>"


def slab(x, top, length=2):
    return f"<box><size>{length} 4 0.1</size></box>", f"{x} 0 {top - 0.05}"


@pytest.fixture
def touch(tmp_path):
    def touch(shapes, height, speed=0):
        """Let the puck, whose radius is 0.1, go without friction from a height, and return when it touched."""
        models = "".join(
            f'<model name="m{index}"><static>true</static><pose>{place} 0 0 0</pose><link name="link">'
            f'<collision name="c"><geometry>{shape}</geometry></collision></link></model>'
            for index, (shape, place) in enumerate(shapes)
        )
        text = f"""
            world: place.sdf
            robots: {{file: puck.sdf, pose: [0, 0, {height + 0.1}]}}
            parameters: {{puck.friction: 0}}
            commands: {{set: {{puck.linear_velocity.x: {speed}}}}}
            duration: 1s
            expect: {{never_touches: {{}}}}
            """
        world = f'<sdf version="1.9"><world name="w">{models}</world></sdf>'
        (verdict,) = run_scenario(write(tmp_path, "", text, place_sdf=world, room_obj=ROOM)).verdicts
        return None if verdict.passed else verdict.time

    return touch


@pytest.mark.parametrize(
    ("shapes", "height", "speed"),
    [
        ([(MESH, "0 0 0")], 0.02, 0.5),
        ([(MESH, "0 0 0")], 1, 0),
        ([(PLANE, "0 0 0"), (MESH, "0 0 0.03")], 0.5, 0),
        ([(PLANE, "0 0 -3"), slab(0, 0)], 0.05, 0.5),
        ([slab(0, 0), slab(2, 0)], 0, 2),
    ],
    ids=["a mesh", "from a height", "over a plane", "an upper storey", "tiles"],
)
def test_a_floor_of_any_shape_is_the_ground(touch, shapes, height, speed):
    assert touch(shapes, height, speed) is None


@pytest.mark.parametrize(
    ("shapes", "height", "speed", "when"),
    [
        ([(MESH, "0 0 0")], 0, 1.8, 0.5),
        ([(PLANE, "0 0 0"), (WALL_PLANE, "1 0 0")], 0, 1.8, 0.5),
        ([(MESH, "0 0 0"), slab(0, 0.5, 1)], 1.725, 0, 0.5),  # 1.225 m at 9.8 m/s²
        ([slab(0, 0), slab(1.56, 0.02)], 0, 1, 0.5),  # the edge meets the ball 0.06 ahead of its centre
    ],
    ids=["a wall of the floor's mesh", "an upright plane", "a shelf", "a low kerb"],
)
def test_an_obstacle_is_not(touch, shapes, height, speed, when):
    assert touch(shapes, height, speed) == approx(when, abs=0.004)
