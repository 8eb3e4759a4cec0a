import subprocess
import sys

import mujoco
import pytest

import bandstand
from bandstand.physics.mujoco import c_api

LINK = '<link name="l"><collision name="c"><geometry><box/></geometry></collision></link>'


def in_a_process(script, folder):
    return subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True, check=False)


def test_more_contacts_than_there_is_room_for_stop_the_run_and_not_the_process():
    boxes = "".join(f'<model name="m{i}"><pose>{i / 1000} 0 0 0 0 0</pose>{LINK}</model>' for i in range(250))
    with bandstand.load(f'<sdf version="1.9"><world name="w">{boxes}</world></sdf>') as sim:
        with pytest.raises(bandstand.SimulationError, match=r"ran out of room for contacts at 0\.001 s"):
            sim.step()
        assert sim.time == 0


def test_with_the_kernels_handler_mujoco_says_why_it_ends_the_process_and_is_otherwise_quiet(tmp_path):
    script = """
from bandstand.physics.mujoco import c_api
library = c_api._library()
library[c_api.SET_LOG_HANDLER](c_api.ctypes.c_void_p(c_api.quiet_handler()))
library.mju_warning(b"a trifle")
library.mju_error(b"the reason")
"""
    finished = in_a_process(script, tmp_path)
    assert (finished.returncode, "the reason" in finished.stderr) == (1, True)
    assert "trifle" not in finished.stderr + finished.stdout
    assert not list(tmp_path.iterdir())


def test_a_users_own_mujoco_warns_and_logs_as_it_does_without_us(tmp_path):
    own = """
import mujoco
model = mujoco.MjModel.from_xml_string('<mujoco><worldbody><body><joint/><geom size="1"/></body></worldbody></mujoco>')
data = mujoco.MjData(model)
data.qvel[0] = float("nan")
mujoco.mj_step(model, data)
"""
    ours = f"""
import bandstand
bandstand.load('<sdf version="1.9"><model name="m">{LINK}</model></sdf>').step()
"""
    for name, script in {"alone": own, "after": ours + own}.items():
        (folder := tmp_path / name).mkdir()
        finished = in_a_process(script, folder)
        assert "Nan, Inf or huge value in QVEL" in finished.stderr + finished.stdout
        assert "QVEL" in (folder / "MUJOCO_LOG.TXT").read_text()


def test_another_release_of_mujoco_is_refused_by_name(tmp_path):
    script = """
import mujoco
mujoco.mj_versionString = lambda: "4.20.1"
from bandstand.cli.main import main
raise SystemExit(main(["run", "bandstand://rover", "--for", "1ms"]))
"""
    finished = in_a_process(script, tmp_path)
    assert finished.returncode == 1
    assert "needs MuJoCo 4.2, and this is 4.20.1" in " ".join(finished.stderr.split())
    assert "Traceback" not in finished.stderr


@pytest.mark.parametrize(
    ("record", "struct", "field", "neighbour"),
    [
        ("MODEL", "mjModel", "body_subtreemass", "body_mass"),
        ("DATA", "mjData", "efc_D", "efc_R"),
        ("DATA", "mjData", "nefc", "ncon"),
        ("CONTACT", "mjContact", "pos", "frame"),
    ],
)
def test_a_field_that_is_not_where_the_headers_say_is_refused(monkeypatch, record, struct, field, neighbour):
    whole, kind = c_api._structure(struct), getattr(c_api, record)
    offsets = [whole.fields[neighbour if name == field else name][1] for name in kind.names]
    moved = {"names": kind.names, "formats": [kind[name] for name in kind.names], "offsets": offsets}
    monkeypatch.setattr(c_api, record, c_api.np.dtype(moved | {"itemsize": kind.itemsize}))
    with pytest.raises(bandstand.SimulationError, match=rf"{mujoco.mj_versionString()}, {struct}\.{field} is not"):
        c_api.check_library.__wrapped__()


def test_a_function_that_the_library_lacks_is_named():
    with pytest.raises(bandstand.SimulationError, match="has no mj_absent"):
        c_api.symbol_address("mj_absent")
