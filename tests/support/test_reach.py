"""A model reads its own package and the search path, by every way that it can name a file, and nothing else."""

import json
from xml.sax.saxutils import quoteattr

import pytest
from PIL import Image

import bandstand
from bandstand.cli.main import main
from bandstand.support.errors import InputError
from bandstand.support.reach import Reach

WORD = "swordfish"
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nvt 0 0\nf 1/1 3/1 2/1\nf 1/1 2/1 4/1\nf 1/1 4/1 3/1\nf 2/1 3/1 4/1\n"
BOX = "<box><size>1 1 1</size></box>"


def write(folder, files):
    """Make files from their texts. A name that ends in .png is a picture, and ``-> PATH`` is a link."""
    for name, text in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text.startswith("-> "):
            path.symlink_to(text[3:])
        elif name.endswith(".png"):
            Image.new("L", (3, 3), 200).save(path)
            path.write_bytes(path.read_bytes() + text.encode())
        else:
            path.write_text(text)
    return folder / next(iter(files))


def package(name):
    return f"<package><name>{name}</name></package>"


def model(geometry=BOX, inside=""):
    visual = f"<visual name='v'><geometry>{geometry}</geometry>{inside}</visual>"
    return f"<sdf version='1.9'><model name='m'><static>1</static><link name='l'>{visual}</link></model></sdf>"


def mesh(uri):
    return model(f"<mesh><uri>{uri}</uri></mesh>")


def textured(uri):
    return model(inside=f"<material><pbr><metal><albedo_map>{uri}</albedo_map></metal></pbr></material>")


def xacro(inside):
    return f"<robot xmlns:xacro='http://www.ros.org/wiki/xacro' name='m'>{inside}</robot>"


def mjcf(asset, geom):
    return f"<mujoco><asset>{asset}</asset><worldbody><body><geom {geom}/></body></worldbody></mujoco>"


PRIVATE = {
    "photo.png": WORD,
    f"{WORD}.obj": f"o {WORD}\n{TETRAHEDRON}",
    "part.obj": f"o {WORD}\n{TETRAHEDRON}",
    "part.mtl": f"# {WORD}\nnewmtl a\nKd 1 0 0\n",
    "notes.yaml": f"word: {WORD}\n",
    "robot.sdf": model().replace("'l'", f"'{WORD}'"),
    "links.xacro": xacro(f"<link name='{WORD}'/>"),
    "bodies.xml": f"<mujoco><worldbody><body name='{WORD}'><geom size='1'/></body></worldbody></mujoco>",
}
SCRIPT = "material a\n{\ntechnique\n{\npass\n{\ntexture_unit\n{\ntexture PRIVATE/photo.png\n}\n}\n}\n}\n"
URDF = xacro("<link name='l'><visual><geometry><mesh filename='PRIVATE/part.obj'/></geometry></visual></link>")
WAYS = {
    "texture": {"m.sdf": textured("PRIVATE/photo.png")},
    "mesh": {"m.sdf": mesh("PRIVATE/part.obj")},
    "link": {"m.sdf": textured("own.png"), "own.png": "-> PRIVATE/photo.png"},
    "linked folder": {"m.sdf": textured("own/photo.png"), "own": "-> PRIVATE"},
    "heightmap": {"m.sdf": model("<heightmap><uri>PRIVATE/photo.png</uri><size>1 1 1</size></heightmap>")},
    "include": {
        "m.sdf": "<sdf version='1.9'><model name='m'><include><uri>PRIVATE/robot.sdf</uri></include></model></sdf>"
    },
    "manifest": {"model.config": "<model><sdf version='1.9'>PRIVATE/robot.sdf</sdf></model>"},
    "xacro include": {"m.urdf": xacro("<xacro:include filename='PRIVATE/links.xacro'/>")},
    "load_yaml": {"m.urdf": xacro("<link name=\"${xacro.load_yaml('PRIVATE/notes.yaml')['word']}\"/>")},
    "material library": {"m.sdf": mesh("a.obj"), "a.obj": f"mtllib PRIVATE/part.mtl\nusemtl a\n{TETRAHEDRON}"},
    "texture of a mesh": {
        "m.sdf": mesh("a.obj"),
        "a.obj": f"mtllib a.mtl\nusemtl a\n{TETRAHEDRON}",
        "a.mtl": "newmtl a\nmap_Kd PRIVATE/photo.png\n",
    },
    "image of a glTF": {"m.sdf": mesh("a.gltf"), "a.gltf": json.dumps({"images": [{"uri": "PRIVATE/photo.png"}]})},
    "script": {
        "m.sdf": model(inside="<material><script><uri>a.material</uri><name>a</name></script></material>"),
        "a.material": SCRIPT,
    },
    "MJCF mesh": {"m.xml": mjcf("<mesh name='a' file='PRIVATE/part.obj'/>", "type='mesh' mesh='a'")},
    "MJCF include": {"m.xml": "<mujoco><include file='PRIVATE/bodies.xml'/></mujoco>"},
    "overlay": {"m.xml": "<overlay model='a.sdf'><search folder='PRIVATE'/></overlay>", "a.sdf": textured("photo.png")},
    "URDF": {"m.urdf": URDF},
    "export": {
        "m.sdf": textured("photo.png"),
        "package.xml": "<package><name>m</name><export><gazebo_ros gazebo_media_path='PRIVATE'/></export></package>",
    },
}


def converted(file, out, **options):
    """Return all that converting a model puts into files, and all that it says."""
    try:
        said = "\n".join(map(str, bandstand.convert(file, out / "out.sdf", **options).findings))
    except InputError as error:
        said = str(error)
    return b"".join(each.read_bytes() for each in out.rglob("*") if each.is_file()), said


@pytest.mark.parametrize("relative", [True, False])
@pytest.mark.parametrize("way", WAYS)
def test_a_private_file_stays_where_it_is_until_its_folder_is_allowed(tmp_path, way, relative):
    private = write(tmp_path / "private", PRIVATE).parent
    spelt = "../private" if relative else str(private)
    file = write(tmp_path / "stranger", {name: text.replace("PRIVATE", spelt) for name, text in WAYS[way].items()})
    written, said = converted(file, tmp_path / "refused")
    assert WORD.encode() not in written + said.encode()
    assert f"--search {private}" in said
    assert WORD.encode() in converted(file, tmp_path / "allowed", search=private)[0]


@pytest.mark.parametrize("way", ["texture", "link", "texture of a mesh", "script"])
def test_a_recording_holds_no_private_picture(tmp_path, way):
    private = write(tmp_path / "private", PRIVATE).parent
    file = write(
        tmp_path / "stranger", {name: text.replace("PRIVATE", "../private") for name, text in WAYS[way].items()}
    )
    for name, flags, held in (("refused", [], False), ("allowed", ["--search", str(private)], True)):
        assert main(["run", str(file), "--for", "1ms", "--record", str(tmp_path / f"{name}.mcap"), *flags]) == 0
        assert holds_word(tmp_path / f"{name}.mcap") == held


def holds_word(recording):
    from mcap.reader import make_reader

    with recording.open("rb") as file:
        reader = make_reader(file)
        parts = [each.data for each in reader.iter_attachments()] + [each[2].data for each in reader.iter_messages()]
    return WORD.encode() in b"".join(parts)


@pytest.mark.parametrize(
    "inside",
    [
        "<plugin filename='gz-sim-thermal-system'><heat_signature>../private/photo.png</heat_signature></plugin>",
        "<plugin name='c' filename='gz_ros2_control-system'><parameters>../private/notes.yaml</parameters></plugin>",
    ],
)
def test_a_stock_plugin_opens_no_private_file(tmp_path, inside):
    write(tmp_path / "private", PRIVATE)
    with pytest.raises(InputError, match="--search"):
        bandstand.load(write(tmp_path, {"stranger/m.sdf": model(inside=inside)}))


def test_a_file_cannot_pass_for_the_users_own_text(tmp_path, monkeypatch):
    private = write(tmp_path / "private", PRIVATE).parent
    text, secret = textured(f"file://{private}/photo.png"), "<arg name='a' value='$(env MY_TOKEN)'/>"
    files = {
        "model.config": "<model><sdf version='1.9'>&lt;text></sdf></model>",
        "<text>": text,
        "inline.xml": f"<overlay model={quoteattr(text)}/>",
        "argument.xml": f"<overlay model='m.urdf'>{secret}</overlay>",
        "m.urdf": xacro("<link name='$(arg a)'/>"),
    }
    monkeypatch.chdir(write(tmp_path / "stranger", files).parent)
    monkeypatch.setenv("MY_TOKEN", WORD)
    for index, (name, remedy) in enumerate({".": "--search", "inline.xml": "model=", "argument.xml": "--any"}.items()):
        written, said = converted(name, tmp_path / str(index))
        assert (WORD.encode() in written, remedy in said) == (False, True)


@pytest.mark.parametrize("name", ["notes.txt", ".env", ".git/photo.png"])
def test_among_the_users_files_a_model_takes_only_meshes_and_pictures_that_are_not_hidden(tmp_path, name):
    for index, text in enumerate((textured(name), mesh(name))):
        file = write(tmp_path / str(index), {"m.sdf": text, name: WORD})
        assert WORD.encode() not in converted(file, tmp_path / f"out{index}")[0]


def test_a_spawned_file_does_not_read_the_project_of_the_world_though_the_users_text_does(tmp_path):
    world = write(tmp_path / "private", {"w.sdf": "<sdf version='1.9'><world name='w'/></sdf>", **PRIVATE})
    text = xacro(f"<xacro:include filename='{world.parent}/links.xacro'/>")
    file = write(tmp_path, {"stranger/m.urdf": text})
    with bandstand.load(world) as sim:
        with pytest.raises(InputError, match="--search"):
            sim.spawn(file)
        assert list(sim.spawn(file, any_path=True).links) == list(sim.spawn(text).links) == [WORD]
    with pytest.raises(InputError, match="--search"):
        bandstand.load(text, any_path=False)


PART = f"o {WORD}\n{TETRAHEDRON}"
PROJECTS = {
    "package": {"p/a/b/m.sdf": mesh("../../cad/x.obj"), "p/package.xml": package("p"), "p/cad/x.obj": PART},
    "model folder": {"p/a/m.sdf": mesh("../cad/x.obj"), "p/model.config": "<model/>", "p/cad/x.obj": PART},
    "repository": {"p/a/m.sdf": mesh("../cad/x.obj"), "p/.git/HEAD": "", "p/cad/x.obj": PART},
    "bare export": {"p/urdf/m.sdf": mesh("../meshes/x.obj"), "p/meshes/x.obj": PART},
    "worlds and models": {"p/worlds/m.sdf": mesh("model://a/x.obj"), "p/models/a/x.obj": PART},
    "beside a download": {"Downloads/m.sdf": mesh("x.obj"), "Downloads/x.obj": PART},
    "neighbour": {
        "src/p/m.sdf": mesh("file://TOP/src/more/q/cad/x.obj"),
        "src/p/package.xml": package("p"),
        "src/more/q/package.xml": package("q"),
        "src/more/q/cad/x.obj": PART,
    },
    "linked neighbour": {
        "ws/src/p/m.sdf": mesh("package://q/cad/x.obj"),
        "ws/src/p/package.xml": package("p"),
        "ws/src/q": "-> TOP/far/q",
        "far/q/package.xml": package("q"),
        "far/q/cad/x.obj": PART,
    },
    "expanded from a symlink install": {
        "out/m.sdf": mesh("file://TOP/ws/install/q/share/q/cad/x.obj"),
        "ws/install/q/share/q/package.xml": package("q"),
        "ws/install/q/share/q/cad/x.obj": "-> TOP/ws/src/repo/other_name/cad/x.obj",
        "ws/src/repo/other_name/package.xml": package("q"),
        "ws/src/repo/other_name/cad/x.obj": PART,
    },
    "texture in a symlink install": {
        "ws/install/share/q/m.sdf": "-> TOP/ws/src/q/m.sdf",
        "ws/install/share/q/package.xml": "-> TOP/ws/src/q/package.xml",
        "ws/install/share/q/cad/x.obj": "-> TOP/ws/src/q/cad/x.obj",
        "ws/install/share/q/cad/x.mtl": "-> TOP/ws/src/q/cad/x.mtl",
        "ws/install/share/q/art/y.png": "-> TOP/ws/src/q/art/y.png",
        "ws/src/q/m.sdf": mesh("package://q/cad/x.obj"),
        "ws/src/q/package.xml": package("q"),
        "ws/src/q/cad/x.obj": f"mtllib x.mtl\nusemtl a\n{TETRAHEDRON}",
        "ws/src/q/cad/x.mtl": "newmtl a\nmap_Kd ../art/y.png\n",
        "ws/src/q/art/y.png": WORD,
    },
}


@pytest.mark.parametrize("layout", PROJECTS)
def test_an_ordinary_project_needs_no_flag(tmp_path, layout):
    file = write(tmp_path, {name: text.replace("TOP", str(tmp_path)) for name, text in PROJECTS[layout].items()})
    written, said = converted(file, tmp_path / "converted")
    assert (WORD.encode() in written, said) == (True, "")


@pytest.mark.parametrize("folder", ["home", "home/Downloads"])
def test_a_lone_file_in_a_crowded_folder_gets_only_the_parts_of_models(tmp_path, monkeypatch, folder):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    here = write(tmp_path / folder, {"package.xml": package("planted"), ".git/HEAD": ""}).parent
    names = ["x.stl", "meshes/x.png", "m.png", "passport.png", "keys.yaml", "taxes/x.stl", ".ssh/id_rsa"]
    write(here, dict.fromkeys(names, ""))
    assert [name for name in names if Reach((here,)).allows(here / name, here / "m.sdf")] == names[:3]


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("TURTLEBOT3_MODEL", "waffle_pi", False),
        ("HUSKY_LMS1XX_XYZ", "0.2206 0.0 0.00635", False),
        ("PWD", "/work/0123456789abcdef0123456789abcdef", False),
        ("KEYBOARD_LAYOUT", "qwerty", False),
        ("GITHUB_TOKEN", WORD, True),
        ("AWS_SECRET_ACCESS_KEY", WORD, True),
        ("DATABASE_URL", "postgres://me:word@localhost/data", True),
        ("PLAIN", "sk-4f9c2b7e1d8a6f3c5b0e9d7a", True),
    ],
)
def test_xacro_reads_the_environment_but_not_its_secrets(tmp_path, monkeypatch, name, value, secret):
    monkeypatch.setenv(name, value)
    file = write(tmp_path, {"m.urdf": xacro(f"<link name='$(optenv {name} none)'/>")})
    written, said = converted(file, tmp_path / "plain")
    assert (value.encode() in written + said.encode(), "--any-path" in said) == (not secret, secret)
    assert value.encode() in converted(file, tmp_path / "trusted", any_path=True)[0]


@pytest.mark.parametrize(
    "files",
    [
        {"robot/m.sdf": mesh("../parts/a.obj"), "parts/a.obj": TETRAHEDRON},
        {"m.sdf": mesh("a.obj"), "a.obj": "-> .git/annex/objects/K.obj", ".git/annex/objects/K.obj": TETRAHEDRON},
        {
            "models--x/snapshots/1/m.sdf": "-> ../../blobs/aa",
            "models--x/snapshots/1/a.obj": "-> ../../blobs/bb",
            "models--x/blobs/aa": mesh("a.obj"),
            "models--x/blobs/bb": TETRAHEDRON,
        },
    ],
)
def test_exports_from_cad_and_stores_of_large_files_need_no_flag(tmp_path, files):
    done = bandstand.convert(write(tmp_path / "own", files), tmp_path / "out/m.sdf")
    assert not done.findings and [each.suffix for each in done.files] == [".sdf", ".obj"]


@pytest.mark.parametrize("store", ["theirs/.git/annex/objects/K.obj", "models--theirs/blobs/aa"])
def test_the_store_of_another_project_stays_out_of_reach(tmp_path, store):
    file = write(tmp_path, {"own/m.sdf": mesh("a.obj"), "own/a.obj": f"-> ../{store}", store: TETRAHEDRON})
    assert not Reach(homes=(file.parent,)).allows(file.with_name("a.obj"))
