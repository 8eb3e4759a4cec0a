import os

import pytest
from formats.samples import (
    TRIANGLE,
    clean,
    model,
    model_folder,
    package,
    refusal,
    with_finding,
    with_findings,
    world,
    write,
)

from bandstand.formats import builtin, limits, packages
from bandstand.scene.shapes import Plane


@pytest.fixture(autouse=True)
def _no_paths_from_outside(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.endswith("_PATH") and name.startswith(
            ("GZ", "IGN", "GAZEBO", "ROS", "AMENT", "COLCON", "CMAKE", "SDF")
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


def including(uri):
    return world(f"\n<include><uri>{uri}</uri></include>")


def using(uri, tag="collision"):
    return model(f'<link name="l"><{tag} name="c"><geometry><mesh>\n<uri>{uri}</uri></mesh></geometry></{tag}></link>')


def mesh_of(read):
    return read.links[0].collisions[0].shape.path


LAYOUTS = {
    "beside the file": {"a/w.sdf": "", **model_folder("a/thing")},
    "in models beside worlds": {"a/worlds/w.sdf": "", **model_folder("a/models/thing")},
    "where package.xml says": {
        "a/worlds/w.sdf": "",
        "a/package.xml": package("a", '<gazebo_ros gazebo_model_path="${prefix}/assets/sim"/>'),
        **model_folder("a/assets/sim/thing"),
    },
    "in a neighbouring package": {
        "repo/a/worlds/w.sdf": "",
        "repo/a/package.xml": package("a"),
        "repo/b/package.xml": package("b"),
        **model_folder("repo/b/models/thing"),
    },
    "deep in the repository": {"repo/x/y/w.sdf": "", "repo/.git/HEAD": "", **model_folder("repo/z/assets/thing")},
    "in another repository of the workspace": {
        "src/one/a/w.sdf": "",
        "src/one/a/package.xml": package("a"),
        "src/two/b/package.xml": package("b"),
        **model_folder("src/two/b/models/thing"),
    },
    "in Gazebo's own folder": {"a/w.sdf": "", **model_folder("home/.gazebo/models/thing")},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_checked_out_repository_needs_no_flag(tmp_path, layout):
    path = write(tmp_path, LAYOUTS[layout])
    path.write_text(including("model://thing"))
    assert clean(path).models[0].name == "m"


@pytest.mark.parametrize("variable", ["GZ_SIM_RESOURCE_PATH", "IGN_GAZEBO_RESOURCE_PATH", "GAZEBO_MODEL_PATH"])
def test_gazebos_path_variables_are_searched(tmp_path, monkeypatch, variable):
    write(tmp_path, model_folder("store/thing"))
    monkeypatch.setenv(variable, f"{tmp_path / 'absent'}{os.pathsep}{tmp_path / 'store'}")
    assert clean(including("model://thing")).models[0].name == "m"
    assert clean("model://thing").name == "m"


@pytest.mark.parametrize(("variable", "folder"), [("AMENT_PREFIX_PATH", "share/kit"), ("ROS_PACKAGE_PATH", "x/y")])
def test_the_path_variables_of_ros_are_searched(tmp_path, monkeypatch, variable, folder):
    mesh = write(tmp_path, {f"{folder}/a.obj": TRIANGLE, f"{folder}/package.xml": package("kit")})
    monkeypatch.setenv(variable, str(tmp_path))
    assert mesh_of(clean(using("package://kit/a.obj"))) == mesh


def test_the_given_folders_come_before_the_files_own(tmp_path):
    files = {"a/w.sdf": including("model://thing"), **model_folder("a/thing"), **model_folder("b/thing", name="other")}
    assert clean(write(tmp_path, files), search=[tmp_path / "b"]).models[0].name == "other"


@pytest.mark.parametrize(
    "uri",
    ["package://kit/meshes/a b.obj", "model://kit/meshes/a%20b.obj", "file://$(find kit)/meshes/a b.obj",
     "../meshes/a b.obj", "file://meshes/a b.obj", "..\\meshes\\a b.obj", "package://kit//meshes/a b.obj"],
)  # fmt: skip
def test_a_package_is_found_by_its_name_and_not_its_folders(tmp_path, uri):
    files = {"kit-main/sdf/m.sdf": using(uri), "kit-main/package.xml": package("kit"), "kit-main/meshes/a b.obj": ""}
    assert mesh_of(clean(write(tmp_path, files))) == tmp_path / "kit-main/meshes/a b.obj"


@pytest.mark.parametrize(
    "uri", ["model://old_name/meshes/a.obj", "file:///home/someone/thing/meshes/a.obj", "C:\\cad\\meshes\\a.obj"]
)
def test_a_mesh_that_moved_with_its_model_is_found_with_a_finding(tmp_path, uri):
    read, finding = with_finding(write(tmp_path, {"thing/model.sdf": using(uri), "thing/meshes/a.obj": TRIANGLE}))
    assert (mesh_of(read), finding.kind) == (tmp_path / "thing/meshes/a.obj", "repaired")


def test_letter_case_does_not_matter(tmp_path):
    files = {"thing/model.sdf": using("model://Thing/Meshes/a.stl"), "thing/meshes/A.STL": ""}
    read, _ = with_findings(write(tmp_path, files))
    assert mesh_of(read).samefile(tmp_path / "thing/meshes/A.STL")


def test_a_missing_include_says_where_it_was_looked_for(tmp_path):
    path = write(tmp_path, {"a/w.sdf": including("model://tabel"), **model_folder("store/table")})
    error = refusal(path, search=[tmp_path / "store"])
    assert error.source == (str(path), 2)
    assert all(words in error.message for words in (str(tmp_path / "store"), str(path.parent), "'table'?", "--search"))
    read, finding = with_finding(path, skip_missing=True)
    assert (read.models, finding.kind, finding.line) == ((), "ignored", 2)


def test_a_model_folder_without_its_model_is_missing_too(tmp_path):
    path = write(tmp_path, {"w.sdf": including("model://thing"), **model_folder("thing")})
    (tmp_path / "thing/model.sdf").unlink()
    assert "names 'model.sdf', which is not in its folder" in refusal(path).message
    assert with_finding(path, skip_missing=True)[0].models == ()


def test_a_missing_mesh_is_an_error_for_a_collision_and_a_finding_for_a_visual(tmp_path):
    assert "the collision mesh" in refusal(using("absent.stl")).message
    assert with_finding(using("absent.stl"), skip_missing=True)[0].links[0].collisions == ()
    read, finding = with_finding(using("absent.stl", "visual"))
    assert (read.links[0].visuals, finding.line) == ((), 2)


def test_a_missing_file_or_search_folder_is_named(tmp_path):
    write(tmp_path, {"robot.urdf": ""})
    assert "Did you mean 'robot.urdf'?" in refusal(tmp_path / "robot.udrf").message
    write(tmp_path, {"ur5e/a.urdf": ""})
    assert "Did you mean 'ur5e' for 'ur5x'?" in refusal(tmp_path / "ur5x" / "a.urdf").message
    assert "not a folder" in refusal(model(""), search=[tmp_path / "absent"]).message
    assert "cannot find" in refusal("model://absent", skip_missing=True).message


@pytest.mark.parametrize("base", ["model://{}", "https://fuel.gazebosim.org/1.0/OpenRobotics/models/{}"])
def test_the_ground_and_the_sun_are_built_in(base):
    names = ("ground_plane", "sun") if base.startswith("model") else ("Ground%20Plane", "Sun")
    read = clean(world("".join(f"<include><uri>{base.format(name)}</uri></include>" for name in names)))
    assert (read.models, read.lights) == ((builtin.ground_plane(),), (builtin.sun(),))
    assert read.models[0].links[0].collisions[0].shape == Plane()


def test_a_ground_plane_of_ones_own_comes_first(tmp_path):
    path = write(tmp_path, {"w.sdf": including("model://ground_plane"), **model_folder("ground_plane", name="mine")})
    assert clean(path).models[0].name == "mine"


def test_a_fuel_url_is_looked_for_on_the_search_path(tmp_path):
    url = "https://fuel.gazebosim.org/1.0/Someone/models/Traffic Cone"
    write(tmp_path, {**model_folder("traffic_cone"), "traffic_cone/meshes/a.obj": TRIANGLE})
    assert clean(including(url), search=[tmp_path]).models[0].name == "m"
    assert mesh_of(clean(using(f"{url}/2/files/meshes/a.obj"), search=[tmp_path])).name == "a.obj"
    assert "--download" in refusal(including(url)).message


def test_a_model_in_a_fuel_cache_finds_its_own_meshes(tmp_path):
    files = {"oak table/3/model.sdf": using("model://Oak Table/meshes/a.obj"), "oak table/3/meshes/a.obj": TRIANGLE}
    assert mesh_of(clean(write(tmp_path, files))) == tmp_path / "oak table/3/meshes/a.obj"


def test_a_model_folder_gives_its_newest_version(tmp_path):
    config = "<model><sdf version='1.10'>new.sdf</sdf><sdf version='1.9'>old.sdf</sdf><author>A <a@b></author></model>"
    write(tmp_path, {"model.config": config, "new.sdf": model("", attributes='name="new"'), "old.sdf": model("")})
    assert clean(tmp_path).name == clean(tmp_path / "model.config").name == "new"


def test_a_search_lists_only_so_many_folders(tmp_path, monkeypatch):
    for index in range(40):
        (tmp_path / str(index) / "inner").mkdir(parents=True)
    listed, listing = [], packages.listing
    monkeypatch.setattr(limits, "FOLDERS", 10)
    monkeypatch.setattr(packages, "listing", lambda folder, *most: listed.append(folder) or listing(folder, *most))
    packages.survey(tmp_path)
    assert len(listed) == 10


def test_a_file_in_no_package_or_repository_starts_no_walk(tmp_path):
    assert refusal(write(tmp_path, {"w.sdf": including("model://thing"), **model_folder("some/other/thing")}))


def test_settings_files_that_plugins_name_get_full_paths(tmp_path):
    names = ("$(find kit)/config/a.yaml", "package://kit/config/a.yaml", "config/a.yaml", "absent.yaml")
    plugin = f'<plugin name="p" filename="f">{"".join(f"<parameters>{name}</parameters>" for name in names)}</plugin>'
    path = write(tmp_path, {"kit/m.sdf": model(plugin), "kit/package.xml": package("kit"), "kit/config/a.yaml": ""})
    texts = [node.text for node in clean(path).plugins[0].parameters.children]
    assert texts == [str(tmp_path / "kit/config/a.yaml")] * 3 + ["absent.yaml"]


def test_a_python_plugin_gets_its_full_path(tmp_path):
    plugins = "".join(f'<plugin name="p" filename="{name}"/>' for name in ("code/a.py", "absent.py"))
    read = clean(write(tmp_path, {"m.sdf": model(plugins), "code/a.py": ""}))
    assert [plugin.filename for plugin in read.plugins] == [str(tmp_path / "code/a.py"), "absent.py"]


def test_what_is_spawned_is_also_looked_for_around_its_world(tmp_path):
    write(tmp_path, {"kit/worlds/w.sdf": "", **model_folder("kit/models/thing")})
    assert clean("model://thing", near=[tmp_path / "kit/worlds"]).name == "m"
