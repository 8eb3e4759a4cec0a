"""Small pieces of SDF and URDF, and ways to read them."""

from dataclasses import replace
from xml.sax.saxutils import escape, quoteattr

import pytest

from bandstand.formats.options import ReaderOptions
from bandstand.formats.reading import read
from bandstand.scene.single_model import laid_out
from bandstand.support.errors import Findings, InputError

BOX = "<geometry><box><size>1 2 3</size></box></geometry>"
INERTIAL = '<inertial><mass value="2"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>'
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"


def model(body, version="1.9", attributes='name="m"'):
    return f'<sdf version="{version}"><model {attributes}>{body}</model></sdf>'


def world(body, version="1.9"):
    return f'<sdf version="{version}"><world name="w">{body}</world></sdf>'


def robot(body):
    return f'<robot name="r">{body}</robot>'


def xacro(body):
    return f'<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">{body}</robot>'


def with_findings(source, near=(), **options):
    findings = Findings()
    return read(source, findings, replace(ReaderOptions.from_keywords(**options), near=near)), list(findings)


def clean(source, **options):
    """Read something that must give no finding."""
    description, findings = with_findings(source, **options)
    assert findings == []
    return description


def with_finding(source, **options):
    """Read something that must give exactly one finding."""
    description, (finding,) = with_findings(source, **options)
    return description, finding


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        with_findings(source, **options)
    return caught.value


def link_pose(description, name):
    layout = laid_out(description)
    return layout.links[layout.link_index[name]].pose


def write(folder, files):
    """Write files, given by their paths in `folder`, and return the first."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder / next(iter(files))


def package(name, exports=""):
    return f"<package><name>{name}</name><export>{exports}</export></package>"


def model_folder(path, body='<link name="l"/>', name="m"):
    config = '<model><name>Some Name</name><sdf version="1.9">model.sdf</sdf></model>'
    return {f"{path}/model.config": config, f"{path}/model.sdf": model(body, attributes=f'name="{name}"')}


def serialized(element):
    attributes = "".join(f" {key}={quoteattr(value)}" for key, value in element.attributes.items())
    inside = escape(element.text) + "".join(map(serialized, element.children))
    return f"<{element.tag}{attributes}>{inside}</{element.tag}>"
