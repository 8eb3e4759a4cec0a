from math import pi

from formats.samples import INERTIAL, clean, link_pose, model, refusal, robot, with_finding, with_findings, world, write
from pytest import approx

from bandstand.formats import limits, markup

ARM = model(
    '<pose>0 0 9 0 0 0</pose><link name="base"/><link name="tip"><pose>1 0 0 0 0 0</pose></link><frame name="f"/>'
    '<joint name="j" type="fixed"><parent>base</parent><child>tip</child></joint><plugin name="own" filename="f"/>'
)


def include(more="", uri="arm.sdf", attributes=""):
    return f"<include {attributes}><uri>{uri}</uri>{more}</include>"


def test_an_include_overrides_name_pose_and_static_and_adds_plugins(tmp_path):
    overrides = '<name>n</name><pose>1 2 3 0 0 0</pose><static>true</static><plugin name="added" filename="f"/>'
    plain, changed = clean(write(tmp_path, {"w.sdf": world(include() + include(overrides)), "arm.sdf": ARM})).models
    assert (plain.name, plain.pose.xyz, plain.static) == ("m", (0, 0, 9), False)
    assert (changed.name, changed.pose.xyz, changed.static) == ("n", (1, 2, 3), True)
    assert [plugin.name for plugin in changed.plugins] == ["own", "added"]
    assert plain.links[0].source.file == str(tmp_path / "arm.sdf")


def test_an_include_is_placed_by_a_frame_inside_it(tmp_path):
    more = f"<pose>0 0 0 0 0 {pi / 2}</pose><placement_frame>tip</placement_frame>"
    read = clean(write(tmp_path, {"w.sdf": world(include(more)), "arm.sdf": ARM}))
    assert link_pose(read, "m::base").xyz == approx((0, -1, 0))


def test_a_merged_include_becomes_part_of_the_model(tmp_path):
    merged = include("<pose>0 0 1 0 0 0</pose>", attributes='merge="true"')
    tool = '<link name="tool"><pose relative_to="tip">0 1 0 0 0 0</pose></link>'
    joint = '<joint name="mount" type="fixed"><parent>f</parent><child>tool</child></joint>'
    read = clean(write(tmp_path, {"m.sdf": model(merged + tool + joint), "arm.sdf": ARM}))
    assert {link.name: link.pose.xyz for link in read.links} == {"base": (0, 0, 1), "tip": (1, 0, 1), "tool": (1, 1, 1)}
    assert [(each.name, each.parent) for each in read.joints] == [("j", "base"), ("mount", "base")]
    assert (read.models, len(read.plugins)) == ((), 1)


def test_urdf_and_lights_can_be_included(tmp_path):
    files = {
        "w.sdf": world(include(uri="r.urdf") + include("<pose>0 0 4 0 0 0</pose>", "lamp.sdf")),
        "r.urdf": robot(f'<link name="l">{INERTIAL}</link>'),
        "lamp.sdf": '<sdf version="1.9"><light name="lamp" type="point"/></sdf>',
    }
    read = clean(write(tmp_path, files))
    assert (read.models[0].links[0].inertial.mass, read.lights[0].pose.xyz) == (2, (0, 0, 4))


def test_a_model_that_is_included_twice_under_one_name_gets_another(tmp_path):
    read, finding = with_finding(write(tmp_path, {"w.sdf": world(include() * 2), "arm.sdf": ARM}))
    assert ([each.name for each in read.models], finding.kind) == (["m", "m_1"], "repaired")


def test_a_joint_to_an_include_that_is_skipped_goes_with_it():
    joint = '<joint name="j" type="fixed"><parent>a</parent><child>hand::palm</child></joint>'
    read, findings = with_findings(model(f'<link name="a"/>{include(uri="model://hand")}{joint}'), skip_missing=True)
    assert (read.joints, len(findings)) == ((), 2)


def test_a_file_is_parsed_once_however_often_it_is_included(tmp_path, monkeypatch):
    parsed, parse = [], markup.parse
    monkeypatch.setattr(markup, "parse", lambda text, name: parsed.append(name) or parse(text, name))
    many = "".join(include(f"<name>m{index}</name>") for index in range(100))
    assert len(clean(write(tmp_path, {"w.sdf": world(many), "arm.sdf": ARM})).models) == 100
    assert len(parsed) == 2


def test_a_cycle_of_includes_is_spelt_out(tmp_path):
    error = refusal(
        write(tmp_path, {"a.sdf": model(include(uri="b.sdf")), "b.sdf": model("\n" + include(uri="a.sdf"))})
    )
    assert error.source == (str(tmp_path / "b.sdf"), 2)
    assert " -> ".join(str(tmp_path / name) for name in ("a.sdf", "b.sdf", "a.sdf")) in error.message


def test_includes_that_multiply_or_go_deep_are_refused(tmp_path):
    def chain(length, copies):
        inner = "".join(include(f"<name>m{copy}</name>", "{0}.sdf") for copy in range(copies))
        files = {f"{index}.sdf": model(inner.format(index + 1)) for index in range(length)}
        return write(tmp_path, {**files, f"{length}.sdf": ARM})

    assert f"limit of {limits.PARTS:,}" in refusal(chain(12, 10)).message
    assert f"limit of {limits.INCLUDE_DEPTH}" in refusal(chain(40, 1)).message
