import pickle
import subprocess
import sys

import pytest
from helpers.small_worlds import box, drive, lidar, rover, sdf, sensor, twist, world

import bandstand
from bandstand import InputError, Pose

NOISE = "<noise type='gaussian'><stddev>0.01</stddev><bias_stddev>0.1</bias_stddev></noise>"
SENSORS = lidar(noise=NOISE, pose="0 0 0.15 0 0 0") + sensor(
    "imu", f"<imu><angular_velocity><z>{NOISE}</z></angular_velocity></imu>", name="imu", topic="imu", update_rate=100
)
WORLD = world(rover(drive(max_linear_acceleration=0.2), on_base=SENSORS), box("crate", "0.4 0.1 0.1 0 0 0.3"))
TOPICS = ("/scan", "/imu", "/odom")


def driving(seed=3):
    sim = bandstand.load(WORLD, seed=seed)
    sim.publish("/cmd_vel", twist(0.4, 0.3), rate=10)
    return sim


def recorded(sim, seconds=2.0):
    """Every message and every final pose, all of which compare bit for bit."""
    heard = []
    subscriptions = [sim.subscribe(topic, heard.append) for topic in TOPICS]
    sim.run(seconds)
    for subscription in subscriptions:
        subscription.close()
    return heard, {name: model.pose for name, model in sim.models.items()}


def test_two_processes_with_one_seed_give_the_same_bits():
    script = (
        "import bandstand, pickle, sys; sim = bandstand.load(sys.argv[1], seed=3); heard = []\n"
        f"sim.publish('/cmd_vel', {twist(0.4, 0.3)}, rate=10)\n"
        f"[sim.subscribe(each, heard.append) for each in {TOPICS}]\n"
        "sim.run(2); sys.stdout.buffer.write(pickle.dumps((heard, {k: v.pose for k, v in sim.models.items()})))"
    )
    elsewhere = subprocess.run([sys.executable, "-c", script, WORLD], capture_output=True, check=True).stdout
    assert pickle.loads(elsewhere) == recorded(driving())


def test_another_seed_changes_the_noise_and_not_the_motion():
    (messages, poses), (other_messages, other_poses) = recorded(driving(3)), recorded(driving(4))
    assert messages != other_messages
    assert poses == other_poses


def test_listening_and_reading_change_nothing():
    watched, alone = driving(), driving()
    for topic in TOPICS:
        watched.collect(topic)
    for _ in range(100):
        watched.step(13)
        [watched.read(topic) for topic in TOPICS]
    alone.step(1300)
    assert recorded(watched) == recorded(alone)


def test_a_restored_run_equals_one_that_never_stopped():
    unbroken, sim = driving(), driving()
    unbroken.run(1.234)
    sim.run(1.234)
    snapshot, reading, expected = sim.snapshot(), sim.read("/imu"), recorded(unbroken)
    for _ in range(2):
        sim.publish("/cmd_vel", twist(-1))
        sim.run(0.5)
        sim.restore(snapshot)
        assert (sim.time, sim.read("/imu")) == (1.234, reading)
        assert recorded(sim) == expected


def test_a_snapshot_brings_back_the_models_that_there_were():
    sim = driving()
    sim.run(1)
    snapshot, robot, expected = sim.snapshot(), sim.model("rover"), recorded(sim)
    sim.remove("rover")
    sim.spawn(sdf(box("newcomer", "3 0 1 0 0 0")))
    sim.run(0.1)
    sim.restore(snapshot)
    assert recorded(sim) == expected
    assert robot.pose == expected[1]["rover"]


def test_a_snapshot_can_be_pickled_into_another_simulation():
    sim, other = driving(), bandstand.load(world(), seed=99)
    sim.spawn(sdf(box("late", "2 0 0.5 0 0 0")))
    sim.model("crate").set_pose(Pose.from_xyz_rpy(0.5, 0, 0.1))
    sim.run(1)
    other.restore(pickle.loads(pickle.dumps(sim.snapshot())))
    assert recorded(other) == recorded(sim)


def test_a_snapshot_with_another_step_is_refused():
    with pytest.raises(InputError, match="another engine or step"):
        bandstand.load(WORLD, step=0.002).restore(driving().snapshot())


def test_a_reset_equals_a_fresh_load_and_keeps_spawned_models():
    late = sdf(box("late", "2 0 0.5 0 0 0"))
    sim, fresh = driving(), bandstand.load(WORLD, seed=8)
    sim.run(1)
    sim.spawn(late)
    sim.run(1)
    sim.reset(seed=8)
    fresh.spawn(late)
    assert sim.time == 0
    assert recorded(sim) == recorded(fresh)


def test_simulations_in_one_process_keep_apart():
    first, second, expected = driving(), driving(), driving()
    second.publish("/cmd_vel", twist(-0.2))
    for _ in range(10):
        first.run(0.1)
        second.run(0.1)
    expected.run(1)
    assert recorded(first) == recorded(expected)
