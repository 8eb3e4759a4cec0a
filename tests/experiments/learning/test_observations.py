import numpy as np
import pytest
from helpers.small_worlds import box, sdf, turntable, world
from PIL import Image
from pytest import approx

import bandstand
from bandstand import Pose
from bandstand.core.signals import Signals
from bandstand.physics.readings import OF_AXES, OF_FRAMES, OF_LINKS
from bandstand.support.errors import InputError

pytest.importorskip("gymnasium")

from bandstand.experiments import Batch, Environment, HeightScan

MARK = "<frame name='mark' attached_to='link'><pose>0.1 0.2 0.3 0.4 0.5 0.6</pose></frame>"


def watching(observations, *contents, **keywords):
    """An environment whose action pushes a crate."""
    task = {"actions": {"crate::link.force.x": (-9, 9)}, "reward": lambda *_: 0}
    return Environment(world(*contents), observations=observations, **task | keywords)


def test_the_compiled_readings_equal_the_signals_as_things_tumble_and_come_and_go():
    frames = ("crate", "crate::mark", "table::disc", "wall::mark")
    names = [
        "time",
        "crate.pose.qy",
        *(f"table::pivot.{quantity}" for quantity in OF_AXES),
        *(f"{frame}.{quantity}" for frame in frames for quantity in OF_FRAMES),
        *(f"{body}.{quantity}" for body in ("crate", "crate::link", "wall") for quantity in OF_LINKS),
    ]
    crate, wall = box("crate", "0 0 0.3 0.5 0.3 1", inside=MARK), box("wall", static=True, inside=MARK)
    start = {"crate.angular_velocity": [1, 2, 3], "gravity": [1, 0, -9]}
    env = watching(names, crate, wall, turntable(), actions={"pivot.effort": (-1, 1)}, period=0.04, randomise=start)
    sim, signals, touched = env.sim, Signals(env.sim), False
    changes = {
        3: lambda: sim.spawn(sdf(box("late", "3 0 1 0 0 0"))),
        6: lambda: sim.model("wall").set_pose(Pose.from_xyz_rpy(-2, 0, 0.1, 0, 0, 1)),
        9: lambda: sim.remove("late"),
    }
    for _ in range(2):
        seen = env.reset()[0]
        for step in range(12):
            assert seen == approx(np.concatenate([signals.reader(name)() for name in names], axis=None), abs=1e-9)
            touched |= seen[env.observation_names.index("wall.in_contact")] == 1
            changes.get(step, int)()
            seen = env.step([1])[0]
    assert touched


def test_what_rests_on_the_ground_is_in_contact_with_its_weight(engine_name):
    crates = box("crate"), box("lifted", "1 0 9 0 0 0")
    env = watching(["*::link.in_contact", "crate.contact_force"], *crates, period=0.2, engine=engine_name)
    names = env.observation_names
    seen = dict(zip(names, env.reset()[0], strict=True))
    assert not any(seen.values())
    seen = dict(zip(names, env.step([2])[0], strict=True))
    assert (seen["crate::link.in_contact"], seen["lifted::link.in_contact"]) == (1, 0)
    assert [seen[f"crate.contact_force.{axis}"] for axis in "xyz"] == approx([-2, 0, 9.8], abs=0.02)


def test_contacts_are_those_of_a_snapshot_after_it_is_restored():
    task = {"observations": ["time"], "actions": {"crate::link.force.z": (0, 99)}, "reward": lambda *_: np.zeros(1)}
    batch = Batch(1, world(box("crate")), period=0.1, **task)
    batch.reset()
    batch.step([[0]])
    resting = batch.sims[0].snapshot()
    batch.step([[50]])
    assert batch.copies.read("crate.contact_force.z") == [0]
    batch.sims[0].restore(resting)
    assert batch.copies.read("crate.contact_force.z") == approx([9.8], abs=0.02)


def test_gravity_and_velocities_are_given_in_a_frames_own_axes(engine_name):
    names = ["crate.projected_gravity", "crate.local_linear_velocity", "crate.local_angular_velocity"]
    start = {"crate.linear_velocity": [1, 0, 0], "crate.angular_velocity": [0, 0, 2]}
    env = watching(names, box("crate", f"0 0 5 0 0.5 {np.pi / 2}"), randomise=start, engine=engine_name)
    down = np.array([np.sin(0.5), 0, -np.cos(0.5)])
    assert env.reset()[0] == approx([*down, 0, -1, 0, *(-2 * down)], abs=1e-9)


def test_a_height_scan_turns_with_the_yaw_alone_and_sees_all_but_its_own_model():
    scan = HeightScan("crate", x=[0, 1, 2, 3, 500], y=[0, 1])
    things = (
        box("crate", f"0 0 1 0.3 0.2 {np.pi / 2}", size="0.5 0.5 0.5"),
        box("step", "0 1 0.1 0 0 0", static=True),
        box("loose", "-1 1 0.2 0 0 0", size="0.4 0.4 0.4"),
        box("wall", "0 2 2 0 0 0", size="0.2 0.2 4", static=True),
        box("roof", "-1 2 3 0 0 0", static=True),
        box("ramp", "0 3 0 0 0.5 0", size="1 0.5 0.2", static=True),
    )
    env = watching([scan], *things)
    assert env.reset()[0] == approx([1, 1, 0.8, 0.6, -0.5, 1, 1 - 0.1 / np.cos(0.5), 1, 1, 1], abs=1e-9)
    env.sim.model("step").set_pose(Pose((-1, 0, 0.1)))
    assert env.step([0])[0][:3] == approx([1, 0.8, 1], abs=1e-3)


def test_a_height_scan_follows_terrain_and_ends_at_its_reach(tmp_path):
    Image.fromarray(np.tile(np.arange(0, 129, 8, dtype=np.uint8), (17, 1))).save(tmp_path / "slope.png")
    shape = f"<heightmap><uri>{tmp_path / 'slope.png'}</uri><size>4 4 1</size></heightmap>"
    land = f"<link name='land'><collision name='land'><geometry>{shape}</geometry></collision></link>"
    scene = world(box("crate", "0 0 1.5 0 0 0"), f"<model name='land'><static>1</static>{land}</model>", ground=False)
    env = Environment(
        scene,
        observations=[HeightScan("crate", x=[-1, 0, 1.1, 9], y=[0.3], below=3)],
        actions={"crate::link.force.x": (-1, 1)},
        reward=lambda *_: 0,
    )
    assert env.reset()[0] == approx([1.25, 1, 0.725, 3], abs=1e-4)


def test_a_pattern_means_the_robots_joints_before_its_links_in_the_descriptions_order():
    env = Environment(
        "bandstand://rover",
        observations=["*.position", "*_wheel.position.z", "*_wheel.contact_force"],
        actions={"*_wheel_joint.velocity": (-1, 1)},
        reward=lambda *_: 0,
    )
    joints = [f"{name}.position" for name in env.sim.model("rover").joint_group().names]
    wheels = ["rover::left_wheel", "rover::right_wheel"]
    forces = [f"{wheel}.contact_force.{axis}" for wheel in wheels for axis in "xyz"]
    assert env.observation_names == [*joints, *(f"{wheel}.position.z" for wheel in wheels), *forces]


def test_an_observation_whose_size_changes_is_an_error():
    env = watching(["*.mass"], box("crate"))
    env.reset()
    env.sim.spawn(sdf(box("late", "3 0 1 0 0 0")))
    with pytest.raises(InputError, match="had 2 numbers at first, and now has 3"):
        env.step([0])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: HeightScan("crate", x=[], y=[0]), "list of distances"),
        (lambda: HeightScan("crate", x=[0], y=[np.nan]), "each y"),
        (lambda: HeightScan("create", x=[0], y=[0]), "Did you mean 'crate'"),
        (lambda: 3, "a signal's name, a HeightScan or a function"),
    ],
)
def test_a_mistake_is_refused_at_once(make, words):
    with pytest.raises(bandstand.InputError, match=words):
        watching([make()], box("crate"))
