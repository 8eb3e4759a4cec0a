import pytest
from helpers.small_worlds import box, plugin, rover, sdf, sensor, solid, turntable, world

import bandstand
from bandstand import InputError, Pose
from bandstand.bridges.spawning import as_classic_places, as_gz_places, spawn_confined, spawn_reporting

TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


@pytest.fixture
def sim(tmp_path, monkeypatch):
    """Searches `open`. `private` is beside it and is the working folder, and both hold the same files."""
    for name in ("open", "private"):
        (folder := tmp_path / name / f"{name}_crate").mkdir(parents=True)
        (folder / "model.sdf").write_text(sdf(box("crate")))
        (folder / "shape.obj").write_text(TETRAHEDRON)
        (folder / "secret.yaml").write_text("word: swordfish")
        (folder / "code.py").write_text(
            f"import bandstand\nopen({str(tmp_path / 'ran')!r}, 'w').close()\nclass Mine(bandstand.Plugin): pass"
        )
    monkeypatch.chdir(tmp_path / "private")
    with bandstand.load(world(), search=[tmp_path / "open"]) as sim:
        yield sim


def xacro(inside):
    return f"<robot xmlns:xacro='http://www.ros.org/wiki/xacro' name='bot'>{inside}</robot>"


WAYS = {
    "path": "{}/model.sdf",
    "folder": "{}",
    "include": sdf("<model name='m'><include><uri>{}/model.sdf</uri></include></model>"),
    "mesh": sdf(
        f"<model name='m'><link name='l'>{solid('<mesh><uri>file://{}/shape.obj</uri></mesh>')}</link></model>"
    ),
    "yaml": xacro("<link name=\"${xacro.load_yaml('{}/secret.yaml')['word']}\"/>"),
}


@pytest.mark.parametrize("way", WAYS)
def test_files_are_read_from_the_search_path_and_nowhere_else(sim, tmp_path, way):
    spawn_confined(sim, WAYS[way].replace("{}", str(tmp_path / "open/open_crate")), name="allowed")
    for folder in (tmp_path / "private/private_crate", tmp_path / "open/../private/private_crate", "private_crate"):
        with pytest.raises(InputError, match="search path") as refusal:
            spawn_confined(sim, WAYS[way].replace("{}", str(folder)))
        assert "swordfish" not in str(refusal.value)
    assert list(sim.models) == ["ground_plane", "allowed"]
    sim.spawn(WAYS[way].replace("{}", str(tmp_path / "private/private_crate")))  # the user still may


def test_uris_and_relative_names_start_from_the_search_path(sim):
    assert spawn_confined(sim, "model://open_crate").name == "crate"
    assert spawn_confined(sim, "open_crate/model.sdf").name == "crate_1"
    for source in (
        "model://private_crate",
        "model://open_crate/../../private/private_crate",
        "../private/private_crate",
    ):
        with pytest.raises(InputError, match="search path"):
            spawn_confined(sim, source)


def test_the_folder_of_the_world_is_on_the_search_path(sim, tmp_path):
    (file := tmp_path / "private/world.sdf").write_text(world())
    with bandstand.load(file) as other:
        assert spawn_confined(other, "private_crate").name == "crate"


def test_controller_settings_and_heat_signatures_are_files_too(sim, tmp_path):
    secret = tmp_path / "private/private_crate/secret.yaml"
    for inside in (
        plugin("gz_ros2_control-system", parameters=secret),
        plugin("gz-sim-thermal-system", heat_signature=secret),
    ):
        with pytest.raises(InputError, match="search path"):
            spawn_confined(sim, sdf(turntable(inside)))


def test_mjcf_as_text_names_no_files(sim, tmp_path):
    body = "<worldbody><body><freejoint/><geom size='0.1'/></body></worldbody>"
    spawn_confined(sim, f"<mujoco>{body}</mujoco>")
    with pytest.raises(InputError, match="cannot name files"):
        spawn_confined(
            sim, f"<mujoco><asset><mesh file='{tmp_path}/private/private_crate/shape.obj'/></asset></mujoco>"
        )


def test_the_environment_is_hidden(sim, monkeypatch):
    monkeypatch.setenv("WORD", "swordfish")
    assert list(spawn_confined(sim, xacro("<link name='$(optenv WORD plain)'/>")).links) == ["plain"]
    with pytest.raises(InputError, match="environment"):
        spawn_confined(sim, xacro("<link name='$(env WORD)'/>"))


def test_no_code_runs_even_from_the_search_path_or_after_a_restore(sim, tmp_path):
    model = sdf(box("coded", inside=plugin(tmp_path / "open/open_crate/code.py")))
    spawn_confined(sim, model, run_code=True)
    snapshot = sim.snapshot()
    sim.remove("coded")
    sim.restore(snapshot)
    assert not (tmp_path / "ran").exists()
    assert ["a client cannot have the server run code" in each.message for each in sim.findings] == [True]
    sim.spawn(model, run_code=True)
    assert (tmp_path / "ran").exists()


def test_a_camera_writes_no_files(sim, tmp_path):
    save = f"<save enabled='true'><path>{tmp_path / 'frames'}</path></save>"
    eye = sensor("camera", f"<camera><image><width>8</width><height>8</height></image>{save}</camera>", update_rate=100)
    spawn_confined(sim, sdf(box("eye", on_link=eye)))
    sim.run(0.03)
    assert not (tmp_path / "frames").exists()
    assert "<save>" in sim.findings[0].message


def flawed(name, tags):
    """A model with a plugin that does not run for each of `tags`, and a surface that the engine repairs."""
    plugins = "".join(f'\n<plugin name="{tag}" filename="lib{tag}.so"/>' for tag in tags)
    shape = "<geometry><sphere><radius>0.1</radius></sphere></geometry>"
    soft = f'<collision name="c">{shape}<surface><contact><ode><kp>0</kp></ode></contact></surface></collision>'
    return f'<sdf version="1.9"><model name="{name}">{plugins}\n<link name="l">{soft}</link></model></sdf>'


def test_a_spawn_tells_its_client_and_the_log_all_of_its_own_findings_and_no_others(caplog):
    with bandstand.load('<sdf version="1.9"><world name="empty"/></sdf>') as sim:
        first, again = (spawn_reporting(sim, flawed("a", "xyz"), name=name) for name in ("one", "two"))
        plain = spawn_reporting(sim, '<sdf version="1.9"><model name="b"><link name="l"/></model></sdf>')
    assert len(first.lines) == 2
    assert all(f"lib{tag}.so" in first.lines[0] for tag in "xyz")
    assert "kp of 0" in first.lines[1]
    assert again.answer == "\n".join(("Spawned 'two'.", *first.lines))
    assert plain.answer == "Spawned 'b'."
    assert caplog.messages == ["\n".join(first.lines)] * 2


def test_a_light_is_spawned_as_each_gazebo_places_it_and_lights_what_a_camera_sees():
    camera = box("eye", "-1 0 0 0 0 0", static=True, on_link=sensor("camera", "<camera/>", topic="image"), parts=())
    dark = "<scene><ambient>0 0 0 1</ambient><background>0 0 0 1</background></scene>"
    wall = box("wall", "1 0 0 0 0 0", static=True, size="0.2 5 5")
    sim = bandstand.load(
        world(
            camera,
            wall,
            dark,
            "<light name='off' type='point'><diffuse>0 0 0 1</diffuse><specular>0 0 0 1</specular></light>",
        )
    )
    lamp = sdf("<light name='lamp' type='point'><pose>0 0 1 0 0 0</pose></light>")
    before, snapshot = sim.read("/image").data.mean(), sim.snapshot()
    spawn_reporting(sim, lamp, place=as_classic_places("", Pose((0, 2, 0)), ""))
    spawn_reporting(sim, lamp, place=as_gz_places(sim, "", Pose((0, 2, 0)), rename=True))
    with pytest.raises(InputError, match="cannot be named 'lamp'"):
        spawn_reporting(sim, lamp, place=as_gz_places(sim, "", None, rename=False))
    placed = {light.name: light.pose.xyz for light in sim.runtime.layout.world.lights[1:]}
    assert placed == {"lamp": (0, 2, 1), "lamp_0": (0, 2, 0)}
    assert sim.read("/image").data.mean() > before + 10
    sim.remove("lamp")
    assert list(sim.lights) == ["off", "lamp_0"]
    sim.restore(snapshot)
    assert sim.read("/image").data.mean() == before


def test_a_text_is_not_told_the_findings_of_another_text(sim):
    wheeled = sdf(rover(inside=""))
    first = spawn_reporting(sim, wheeled, name="first")
    assert "crowned tyre" in first.answer
    assert spawn_reporting(sim, sdf(box("crate", "3 0 0.1 0 0 0"))).lines == []
    assert spawn_reporting(sim, wheeled, name="second", pose=Pose((0, 2, 0))).lines == first.lines
