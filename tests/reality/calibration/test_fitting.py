"""Known values come back from logs that the simulator had no part in."""

from functools import partial

import numpy as np
import pytest
from helpers.swinging import TRUTH, URDF, swing
from pytest import approx

import bandstand
from bandstand import reality
from bandstand.bundled import ROVER
from bandstand.loading.parameters import Parameters
from bandstand.reality.calibration.checkpoint import Checkpoint

calibrate = partial(reality.calibrate, report=False, workers=1)


def values(found):
    return {name: each.value for name, each in found.parameters.items()}


def warned(found, words):
    return [warning for warning in found.warnings if words in warning]


@pytest.mark.parametrize("held", [False, True], ids=["smooth torque", "held torque"])
def test_values_come_back_and_the_held_out_error_falls_to_the_noise(lab, held):
    found = calibrate(lab.logs(held=held, noise=0.002).config())
    assert values(found) == approx(TRUTH, rel=0.005)
    assert found.validation.before > 0.1
    assert found.validation.after == approx(0.002, rel=0.25)
    assert found.warnings == ()


def test_intervals_are_as_wide_as_the_estimates_scatter_when_windows_start_from_noisy_columns(lab):
    scores, keys = [], {"window": 1, "initial": {"pivot.velocity": "speed"}}
    for seed in range(12):
        lab.log("run_00.csv", seed=seed, noise=0.02)
        for name, each in calibrate(lab.config(validate=None, **keys)).parameters.items():
            scores.append(1.96 * (each.value - TRUTH[name]) / ((each.high - each.low) / 2))
    # The RMS of 24 standard normal numbers is from 0.6 to 1.45 in 997 of 1000 draws.
    assert 0.6 < np.sqrt(np.mean(np.square(scores))) < 1.45


def test_correlated_noise_widens_the_intervals_as_theory_says(lab):
    white = calibrate(lab.logs().config()).parameters["pivot.damping"]
    found = calibrate(lab.logs(memory=0.8).config())
    coloured = found.parameters["pivot.damping"]
    # At low frequencies the noise has (1 + 0.8) / (1 - 0.8) times the power.
    assert (coloured.high - coloured.low) / (white.high - white.low) == approx(3, rel=0.4)
    assert warned(found, "more than noise")


@pytest.mark.parametrize("method", ["cma-es", "differential-evolution"])
def test_searches_without_slopes_find_the_same(lab, method):
    found = calibrate(lab.logs().config(method=method, evaluations=60, step=0.005))
    assert values(found) == approx(TRUTH, rel=0.02)


def test_a_start_on_the_wrong_cycle_is_not_the_end(lab):
    (lab.folder / "pendulum.urdf").write_text(URDF.replace("0 0 -0.3", "0 0 -0.9"))
    lab.logs(drive=0, damping=0.01, mass=1.0)
    found = calibrate(lab.config(parameters={"arm.center_of_mass.z": [-1, -0.15]}))
    assert values(found) == approx({"arm.center_of_mass.z": -0.3}, rel=0.002)


def test_a_delay_of_a_fraction_of_a_step_an_armature_and_a_bias_come_back(lab):
    lab.logs(delay=0.0234, armature=0.02, bias=0.05, mass=1.0, damping=0.01, noise=0.001)
    found = calibrate(
        lab.config(
            inputs={"pivot.effort": {"column": "torque", "between": "linear"}},
            parameters={"pivot.delay": [0, 0.1], "pivot.armature": [0, 0.1], "pivot.position.bias": [-0.2, 0.2]},
        )
    )
    assert values(found) == approx(
        {"pivot.delay": 0.0234, "pivot.armature": 0.02, "pivot.position.bias": 0.05}, rel=0.015
    )


def test_what_the_data_cannot_tell_apart_is_named_and_gets_no_narrow_interval(lab):
    """Only the sum of the link's inertia and the rotor's is in the equation of motion."""
    parameters = {"pivot.damping": [0, 0.5], "pivot.armature": [0, 0.05], "arm.inertia.iyy": [0.001, 0.05]}
    found = calibrate(lab.logs(mass=1.0, armature=0.01).config(parameters=parameters))
    assert warned(found, "cannot tell pivot.armature and arm.inertia.iyy apart")
    armature, inertia, damping = (
        found.parameters[name] for name in ("pivot.armature", "arm.inertia.iyy", "pivot.damping")
    )
    assert (armature.low, armature.high) == (0, 0.05)
    assert armature.value + inertia.value == approx(0.02, rel=0.02)
    assert 0.078 < damping.low < damping.high < 0.082


def test_a_parameter_without_effect_and_one_on_a_bound_are_named(lab):
    found = calibrate(
        lab.logs(mass=1.0).config(parameters={"pivot.damping": [0, 0.05], "arm.inertia.izz": [0.001, 0.01]})
    )
    assert found.parameters["pivot.damping"].value == 0.05
    assert warned(found, "pivot.damping sits on its upper bound")
    assert warned(found, "arm.inertia.izz has no effect")


def test_a_candidate_that_diverges_is_a_bad_score(lab):
    parameters = {"pivot.motor_gain": {"bounds": [0.1, 1e12], "start": 1e11}, "pivot.damping": [0, 0.5]}
    found = calibrate(lab.logs(mass=1.0).config(parameters=parameters, step=0.005))
    assert values(found) == approx({"pivot.motor_gain": 1, "pivot.damping": 0.08}, rel=0.02)
    assert warned(found, "could not be replayed")


def test_the_held_out_runs_have_no_say_in_the_fit(lab):
    first = calibrate(lab.logs().config())
    lab.log("run_01.csv", seed=5, damping=0.01, mass=1.0)
    second = calibrate(lab.config(), restart=True)
    assert second.parameters == first.parameters
    assert warned(second, "no better on the held-out runs")


def test_workers_change_nothing(lab):
    file = lab.logs().config(window=1)
    alone, shared = calibrate(file), calibrate(file, workers=2, restart=True)
    assert (shared.parameters, shared.validation) == (alone.parameters, alone.validation)


@pytest.mark.parametrize(("method", "keeping"), [("least-squares", "keep_descent"), ("cma-es", "keep_costs")])
def test_an_interrupted_fit_resumes_to_the_same_answer(lab, monkeypatch, method, keeping):
    file = lab.logs().config(method=method, evaluations=40, step=0.005)
    whole = calibrate(file, out=lab.folder / "whole")
    keep, calls = getattr(Checkpoint, keeping), []

    def interrupting(*arguments):
        calls.append(keep(*arguments))
        if len(calls) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, keeping, interrupting)
    with pytest.raises(KeyboardInterrupt):
        calibrate(file)
    resumed = calibrate(file)
    assert resumed.parameters == whole.parameters
    assert resumed.evaluations < whole.evaluations - 10


def test_progress_on_other_data_is_not_resumed(lab):
    calibrate(lab.logs().config())
    assert values(calibrate(lab.logs(damping=0.2).config()))["pivot.damping"] == approx(0.2, rel=0.02)


def test_runs_in_one_file_with_a_rate_degrees_and_ticks(lab):
    lines = ["trial;tau;ticks"]
    for trial in range(3):
        _, torques, angles, _ = swing(trial)
        ticks = np.diff(np.round(angles / 1e-3), prepend=0)
        lines += [
            f"{trial};{1000 * torque:.2f};{tick:.0f}".replace(".", ",")
            for torque, tick in zip(torques, ticks, strict=True)
        ]
    (lab.folder / "all.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    found = calibrate(
        lab.config(
            time=None,
            rate=100,
            run_column="trial",
            inputs={"pivot.effort": {"column": "tau", "scale": 1e-3}},
            outputs={"pivot.position": {"column": "ticks", "accumulate": True, "unit": "deg", "scale": 0.0572958}},
            fit=[{"file": "all.csv", "runs": "0-1"}],
            validate=[{"file": "all.csv", "runs": 2}],
        )
    )
    assert values(found) == approx(TRUTH, rel=0.005)
    assert list(found.validation.runs) == ["all.csv, run 2"]


def test_a_run_may_be_two_logs_at_uneven_rates_and_part_of_it_held_out(lab):
    times, torques, angles, _ = swing(0)
    kept = np.sort(np.random.default_rng(0).choice(len(times), 300, replace=False))
    np.savetxt(lab.folder / "motor.csv", np.c_[1.7e9 + times, torques], "%.4f", ",", header="time,torque", comments="")
    np.savetxt(
        lab.folder / "camera.csv",
        np.c_[1.7e9 + times, np.degrees(angles)][kept],
        "%.4f",
        ",",
        header="time,angle",
        comments="",
    )
    both = ["motor.csv", "camera.csv"]
    found = calibrate(
        lab.config(units={"angle": "deg"}, fit=[{"file": both, "to": 3}], validate=[{"file": both, "from": 3}])
    )
    assert values(found) == approx(TRUTH, rel=0.005)
    assert found.validation.after < 0.01


def test_a_sliding_box_gives_its_friction(lab):
    """It slows at μ g. Its velocity is logged in its own axes, which are turned a quarter about z."""
    (lab.folder / "box.sdf").write_text(
        '<sdf version="1.9"><model name="box"><link name="body"><inertial auto="true"/><collision name="shape">'
        "<geometry><box><size>0.2 0.2 0.02</size></box></geometry></collision></link></model></sdf>"
    )
    rows, half = ["time,x,y,z,qw,qx,qy,qz,u,v,w"], 0.5**0.5
    for time in np.arange(50) / 100:
        rows.append(f"{time},{2 * time - 0.3 * 9.8 * time**2 / 2},0,0.01,{half},0,0,{half},0,{0.3 * 9.8 * time - 2},0")
    (lab.folder / "slide.csv").write_text("\n".join(rows))
    found = calibrate(
        lab.config(
            model="box.sdf",
            inputs=None,
            outputs={"box.pose": ["x", "y", "z", "qw", "qx", "qy", "qz"]},
            initial={"box.linear_velocity": {"column": ["u", "v", "w"], "axes": "body"}},
            parameters={"body.friction": [0.05, 0.8]},
            fit=["slide.csv"],
            validate=None,
        )
    )
    assert values(found) == approx({"body.friction": 0.3}, rel=0.02)
    assert "<mu>" in found.files["corrected"].read_text()


def fit_wheel_radius(lab, command, values, output, truth):
    """Fit to a log of a rover whose wheels are 5% larger. Return the fit, and its radius against the true one."""
    with bandstand.load(ROVER, step=0.005) as sim:
        radius = Parameters(sim).get("rover.wheel_radius")
        Parameters(sim).set({"rover.wheel_radius": 1.05 * radius})
        rows, (part, axis) = ["time,told,seen"], command.split(".")
        for value in values:
            rows.append(f"{sim.time},{value},{truth(sim.model('rover').pose)}")
            sim.publish("/cmd_vel", {part: {axis: value}})
            sim.run(0.1)
    (lab.folder / "drive.csv").write_text("\n".join(rows))
    found = calibrate(
        lab.config(
            model=str(ROVER),
            step=0.005,
            inputs={f"/cmd_vel.{command}": "told"},
            outputs={output: "seen"},
            parameters={"rover.wheel_radius": [0.9 * radius, 1.1 * radius]},
            fit=["drive.csv"],
            validate=None,
        )
    )
    return found, found.parameters["rover.wheel_radius"].value / (1.05 * radius)


def test_commands_on_a_topic_give_the_true_wheel_radius(lab):
    """The drive believes its own radius, so a rover that goes 5% too far has wheels 5% larger."""
    speeds = [0.01 * count for count in range(30)]
    _, ratio = fit_wheel_radius(lab, "linear.x", speeds, "rover.position.x", lambda pose: pose.position[0])
    assert ratio == approx(1, rel=0.002)


def test_a_yaw_from_a_topic_is_fitted_across_whole_turns(lab):
    """The rover passes π sooner than the model does, and is never more than 5% of its 4.5 rad ahead."""
    found, ratio = fit_wheel_radius(lab, "angular.z", [1] * 45, "/imu.orientation.yaw", lambda pose: pose.rpy[2])
    assert ratio == approx(1, rel=0.005)
    assert found.fit.outputs["/imu.orientation.yaw"].before.largest < 0.06 * 4.5


def test_a_log_in_degrees_that_does_not_say_so_is_a_poor_fit_past_the_limits(lab):
    limited = URDF.replace("continuous", "revolute").replace("<axis", '<limit lower="-2" upper="2"/><axis')
    (lab.folder / "pendulum.urdf").write_text(limited)
    found = calibrate(lab.logs().config(outputs={"pivot.position": {"column": "angle", "scale": 57.3}}, step=0.01))
    assert warned(found, "the fit is poor")
    assert warned(found, "past the model's limits, -2 and 2")


def test_joints_that_a_controller_would_claim_follow_the_log(lab):
    """The wrist is told where to go, and is there 30 ms later."""
    times = np.arange(100) / 100
    rows = np.c_[times, 0.2 * np.sin(3 * times) ** 2, 0.2 * np.sin(3 * np.maximum(times - 0.03, 0)) ** 2]
    np.savetxt(lab.folder / "wrist.csv", rows, "%.6f", ",", header="time,told,angle", comments="")
    found = calibrate(
        lab.config(
            model="bandstand://arm",
            inputs={"wrist_3_joint.position": "told"},
            outputs={"wrist_3_joint.position": "angle"},
            parameters={"wrist_3_joint.delay": [0, 0.1]},
            fit=["wrist.csv"],
            validate=None,
        )
    )
    assert values(found) == approx({"wrist_3_joint.delay": 0.03}, rel=0.02)
