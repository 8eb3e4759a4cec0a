import pickle
import re
import shutil
import subprocess
import sys
import zipfile
from math import cos, pi, sqrt
from pathlib import Path

import pytest
from helpers.small_worlds import box, plugin, rover, sdf, turntable, world
from pytest import approx

import bandstand
from bandstand import Fmu, InputError, SimulationError
from bandstand.bridges.lockstep.session import LockstepSession
from bandstand.bridges.spawning import spawn_confined

fmpy = pytest.importorskip("fmpy")

VARIABLES = (
    ("Real", "flow", 0, "input", 0),
    ("Real", "gain", 1, "parameter", 1),
    ("Real", "total", 2, "output", None),
    ("Real", "clock", 3, "output", None),
    ("Real", "limit", 4, "parameter", 1e9),
    ("Integer", "steps", 20, "output", None),
    ("Boolean", "enabled", 21, "input", "true"),
)
ARRAYS = (
    "<Float64 name='vector' valueReference='5' causality='input' start='0 0 0'><Dimension start='3'/></Float64>"
    "<Float64 name='doubled' valueReference='8' causality='output'><Dimension start='3'/></Float64>"
)
SPRING = (
    "<input name='flow'>pivot.velocity</input><output name='total'>pivot.effort</output>"
    "<parameter name='gain'>-2</parameter>"
)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler to build an FMU")
    path = tmp_path_factory.mktemp("fmu") / f"integrator{fmpy.sharedLibraryExtension}"
    source, headers = Path(__file__).with_name("integrator.c"), Path(fmpy.__file__).with_name("c-code")
    names = re.findall(r"(fmi[23]\w+)TYPE", "".join(each.read_text() for each in headers.glob("fmi?Functions.h")))
    refusals = "".join(f"__attribute__((weak)) int {name}() {{ return 3; }}" for name in set(names))
    path.with_name("unused.c").write_text(refusals)  # an FMU must have every function of the standard
    subprocess.run(["cc", "-shared", "-fPIC", "-o", path, source, path.with_name("unused.c")], check=True)
    return path


@pytest.fixture
def integrator(library, tmp_path):
    def pack(version=3, *, keeps=True, writes=True, interface="CoSimulation", platform=None, more="", step=None):
        variables, word = ARRAYS if version == 3 else "", "state" if version == 2 else "State"
        for kind, name, reference, causality, start in VARIABLES:
            facts = f"name='{name}' valueReference='{reference}' causality='{causality}'"
            facts += f" variability='{'fixed' if causality == 'parameter' else 'discrete'}'"
            start = "" if start is None else f"start='{start}'"
            if version == 2:
                variables += f"<ScalarVariable {facts}><{kind} {start}/></ScalarVariable>"
            else:
                variables += f"<{ {'Real': 'Float64', 'Integer': 'Int32'}.get(kind, kind) } {facts} {start}/>"
        abilities = f"canGetAndSetFMU{word}='{keeps}' canSerializeFMU{word}='{writes}'".replace("True", "true")
        description = (
            f"<fmiModelDescription fmiVersion='{version}.0' modelName='m' guid='x' instantiationToken='x'>"
            f"<{interface} modelIdentifier='integrator' {abilities.replace('False', 'false')} {more}/>"
            f"{f'<DefaultExperiment stepSize={str(step)!r}/>' if step else ''}"
            f"<ModelVariables>{variables}</ModelVariables><ModelStructure/></fmiModelDescription>"
        )
        platform = platform or (fmpy.platform if version == 2 else fmpy.platform_tuple)
        with zipfile.ZipFile(path := tmp_path / "integrator.fmu", "w") as archive:
            archive.writestr("modelDescription.xml", description)
            archive.write(library, f"binaries/{platform}/{library.name}")
        return path

    return pack


def sprung(file, ports=SPRING, **options):
    """A turntable, set turning, on which the FMU acts as a spring of 2 N m/rad."""
    sim = bandstand.load(world(turntable(plugin(file, ports, name="spring"))), run_code=True, **options)
    sim.joint("table::pivot").set_position(0, velocity=1)
    return sim


def velocity_after(sim, seconds):
    sim.run(seconds)
    return sim.joint("table::pivot").velocity


def test_an_fmu_balances_the_corpus_s_pendulum_and_takes_its_cart_to_a_target(corpus, tmp_path):
    pytest.importorskip("pythonfmu3")
    source = Path(__file__).parents[3] / "examples/fmu/balancer.py"
    subprocess.run([sys.executable, "-m", "pythonfmu3", "build", "-f", source, "-d", tmp_path], check=True)
    robot = corpus / "gz_ros2_control/gz_ros2_control_demos/urdf/test_pendulum_effort.xacro.urdf"
    with bandstand.load(robot, name="cart", activate=(), joint_positions={"cart_to_pendulum": pi + 0.2}) as sim:
        cart, pole = sim.joint("cart::slider_to_cart"), sim.link("cart::pendulum")
        sim.run(1)
        assert pole.center_of_mass[2] < 1  # left alone, it falls below its pivot
        sim.reset()
        inputs = {
            "target": "/target",
            "position": "slider_to_cart.position",
            "velocity": "slider_to_cart.velocity",
            "angle": "cart_to_pendulum.position",
            "turn_rate": "cart_to_pendulum.velocity",
        }
        outputs = {"force": "slider_to_cart.effort"}
        sim.add_plugin(Fmu(tmp_path / "Balancer.fmu", inputs=inputs, outputs=outputs, rate=100), model="cart")
        sim.publish("/target", 2.0)
        for _ in range(120):
            sim.run(0.1)
            assert pole.center_of_mass[2] > 1.45
        assert pole.center_of_mass[2] == approx(1.5, abs=1e-6)
        assert cart.position == approx(2, abs=0.005)


@pytest.mark.parametrize("version", [2, 3])
def test_an_fmu_that_integrates_speed_into_torque_is_a_spring(integrator, version):
    with sprung(integrator(version)) as sim:
        assert velocity_after(sim, 1) == approx(cos(sqrt(2 / 0.5)), abs=2e-3)  # first order in the 1 ms step
        assert not sim.findings


@pytest.mark.parametrize(("version", "writes"), [(2, True), (3, True), (2, False), (3, False)])
def test_a_restore_and_a_reset_give_the_same_bits(integrator, version, writes):
    with sprung(integrator(version, writes=writes), SPRING + "<rate>100</rate>") as sim:
        half_way, snapshot = velocity_after(sim, 0.505), sim.snapshot()
        end = velocity_after(sim, 0.5)
        sim.reset()
        sim.joint("table::pivot").set_position(0, velocity=1)
        assert velocity_after(sim, 0.505) == half_way
        for _ in range(2):
            sim.restore(snapshot)
            assert velocity_after(sim, 0.5) == end
        assert not sim.findings


@pytest.mark.parametrize(("keeps", "writes"), [(True, True), (True, False), (False, False)])
def test_state_reaches_another_simulation_or_else_a_finding_says_so(integrator, keeps, writes):
    file = integrator(keeps=keeps, writes=writes)
    with sprung(file) as sim, sprung(file) as other:
        sim.run(0.5)
        other.restore(pickle.loads(pickle.dumps(sim.snapshot())))
        assert (velocity_after(other, 0.5) == velocity_after(sim, 0.5)) == writes
        assert ["starts it afresh" in each.message for each in other.findings] == ([] if writes else [True])


def test_a_refused_request_leaves_alone_an_fmu_that_cannot_be_restored(integrator):
    file = integrator(keeps=False)
    with sprung(file) as sim, sprung(file) as other:
        sim.run(0.5)
        with pytest.raises(InputError):
            LockstepSession(sim, lambda: False).answer({"op": "step", "set": {"gravity.z": 0, "table::disc.mass": -1}})
        assert velocity_after(sim, 0.5) == velocity_after(other, 1)


@pytest.mark.parametrize("version", [2, 3])
def test_a_plant_reads_and_writes_topics_at_its_own_step_and_on_the_simulation_s_clock(integrator, version):
    fmu = Fmu(
        integrator(version, step=0.03),
        inputs={"flow": "/heating", "enabled": "/switch"},
        outputs={"total": "/heat", "clock": "/clock_of_fmu", "steps": "/steps"},
    )
    with bandstand.load(world()) as sim:
        sim.run(0.1)
        sim.add_plugin(fmu)
        clocks = sim.collect("/clock_of_fmu")
        sim.publish("/heating", 5.0)
        sim.run(0.11)
        sim.publish("/switch", 0.0)
        sim.run(0.09)
        assert [each.data for each in clocks] == approx([0.03 * k for k in range(4, 11)])
        assert (sim.read("/heat").data, sim.read("/steps").data) == approx((5 * 0.12, 7))


def test_a_world_s_fmu_drives_a_rover_by_fields_of_messages(integrator):
    ports = (
        "<input name='flow'>/odom.twist.twist.linear.x</input><output name='clock'>/cmd_vel.linear.x</output>"
        "<output name='total'>/distance</output>"
    )
    with bandstand.load(world(rover(), plugin(integrator(), ports, rate=200)), run_code=True) as sim:
        sim.run(1)
        assert sim.model("rover").pose.xyz[0] == approx(0.5, abs=0.02)
        assert sim.read("/distance").data == approx(0.5, abs=0.02)


def test_arrays_take_vectors(integrator):
    with bandstand.load(world(box("crate", "0 0 3 0 0 0"), gravity=0)) as sim:
        fmu = Fmu(integrator(), inputs={"vector": "link.position"}, outputs={"doubled": "link.force"})
        sim.add_plugin(fmu, model="crate")
        sim.step(11)
        assert sim.model("crate").linear_velocity == approx([0, 0, 2 * 3 * 0.01], rel=1e-3)


@pytest.mark.parametrize("version", [2, 3])
def test_a_failure_stops_the_run_with_what_the_fmu_said_and_a_reset_mends_it(integrator, version):
    ports = "<input name='flow'>pivot.velocity</input><parameter name='limit'>0.2005</parameter>"
    with sprung(integrator(version), ports) as sim:
        with pytest.raises(SimulationError, match=r"(?s)'table::spring' failed at 0.201 s.*the tank overflows"):
            sim.run(1)
        sim.reset()
        assert velocity_after(sim, 1) == 0


def test_a_rate_between_steps_is_a_finding(integrator):
    with sprung(integrator(), "<rate>300</rate><output name='steps'>/steps</output>") as sim:
        sim.run(0.3)
        assert sim.read("/steps").data == 100
        assert "asks for 300 Hz and gets 333.333" in sim.findings[0].message


@pytest.mark.parametrize(
    ("options", "ports", "complaint"),
    [
        ({}, "\n<input name='flw'>pivot.velocity</input>", ":2: .*no input with name='flw'. Did you mean 'flow'"),
        ({}, "\n<input name='flow'>pivt.velocity</input>", ":2: .*no joint, link or model 'pivt'"),
        ({}, "<input name='flow'>disc.position</input>", "holds 1 numbers, and 'disc.position' holds 3"),
        ({}, "<input name='flow'>time</input>" * 2, "fed twice"),
        ({}, "<input name='flow'/>", "needs a signal"),
        ({}, "<output name='total'>pivot.acceleration</output>", "cannot be commanded"),
        ({}, "<parameter name='gain'>much</parameter>", "'gain'.*'much'"),
        ({}, "<parameter name='total'>1</parameter>", "no parameter with name='total'"),
        ({"interface": "ModelExchange"}, "", "Export it for co-simulation"),
        ({"platform": "riscv32-plan9"}, "", "no binary for .* but riscv32-plan9"),
        ({"more": "fixedInternalStepSize='0.004'"}, "<rate>100</rate>", "steps of 0.004 s, which do not fit"),
    ],
)
def test_a_mistake_is_refused_at_its_line(integrator, options, ports, complaint):
    with pytest.raises(InputError, match=complaint):
        sprung(integrator(**options), ports)


def test_a_topic_that_never_comes_stops_the_run(integrator):
    sim = sprung(integrator(), "<input name='flow'>/odom.twist</input>")
    with sim, pytest.raises(SimulationError, match="no topic /odom"):
        sim.step()


def test_a_missing_or_broken_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot read the FMU"):
        sprung(tmp_path / "absent.fmu")
    (tmp_path / "broken.fmu").write_text("no archive")
    with pytest.raises(InputError, match="no usable FMU"):
        sprung(tmp_path / "broken.fmu")


def test_an_fmu_is_code_and_obeys_the_rules_for_code(tmp_path, monkeypatch):
    """The file is broken, so whatever opens it fails."""
    monkeypatch.setenv("BANDSTAND_CACHE", str(tmp_path))
    (folder := tmp_path / "fuel").mkdir()
    (folder / "broken.fmu").write_text("no archive")
    for home, name in ((tmp_path, "fuel/broken.fmu"), (folder, "broken.fmu")):
        (home / "model.sdf").write_text(sdf(turntable(plugin(name, SPRING))))
        with bandstand.load(home / "model.sdf", run_code=True) as sim:
            assert "--trust-downloads" in sim.findings[0].message
        with pytest.raises(InputError, match="no usable FMU"):
            bandstand.load(home / "model.sdf", trust_downloads=True)
    monkeypatch.undo()
    bandstand.check(folder / "model.sdf")
    bandstand.convert(folder / "model.sdf", tmp_path / "out.urdf")
    with bandstand.load(folder / "model.sdf", run_code=False) as sim:
        assert not sim.plugins
    with bandstand.load(world(), search=[folder]) as sim:
        spawn_confined(sim, "model.sdf")
        assert "a client cannot have the server run code" in sim.findings[0].message
        with pytest.raises(InputError, match="--run-code"):
            sim.spawn(folder / "model.sdf")
        with pytest.raises(InputError, match="no usable FMU"):
            sim.spawn(folder / "model.sdf", run_code=True)
