"""Follows a page from top to bottom in a scratch folder, as a reader would."""

import json
import os
import re
import shutil
import sys
import tomllib
import warnings
from contextlib import ExitStack, chdir
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from unittest import mock

import yaml
from docs.pages import ROOT
from helpers.ros2_peers import own_domain
from lxml import etree

import bandstand
from bandstand.experiments.grasp.spec import read_grasp_spec
from bandstand.experiments.scenarios.spec import read_scenario
from bandstand.reality.calibration.spec import read_spec
from docs import terminal

_YAML_READERS = {"scenarios": read_scenario, "grasp": read_grasp_spec, "calibration": read_spec}
"""By the folder of the example that a block goes inside."""


def follow(page, folder, corpus):
    """Run a page's blocks. `corpus` returns the folder of real files, or else skips the rest."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    blocks = page.blocks
    for at, block in enumerate(blocks):
        if name := block.markers.get("file"):
            assert any(Path(name).stem in later.text for later in blocks[at + 1 :]), (
                f"{block.place}: nothing uses {name}"
            )
    with ExitStack() as stack:
        reader = _Reader(stack, folder, corpus)
        for block in blocks:
            try:
                reader.take(block)
            except Exception as error:
                error.add_note(f"In the block at {block.place}")
                raise


def shows(printed, shown):
    """Whether the lines that a page shows were printed, in order. "..." stands for anything, and spacing is free."""
    pieces = [" ".join(piece.split()) for line in shown for piece in line.split("...")]
    rest = " ".join(printed.split())
    for piece in filter(None, pieces):
        _, found, rest = rest.partition(piece)
        if not found:
            return False
    return True


class _Reader:
    def __init__(self, stack, folder, corpus):
        self.stack, self.corpus = stack, corpus
        self.names = vars(ModuleType("__main__"))
        domain = stack.enter_context(own_domain())
        stack.enter_context(mock.patch.dict(os.environ, domain, ROS_LOCALHOST_ONLY="1", COLUMNS="1000"))
        if not entry_points(group="pytest11", name="bandstand"):  # a checkout that is not installed
            os.environ["PYTEST_PLUGINS"] = "bandstand.experiments.pytest_plugin"
        stack.enter_context(mock.patch.object(sys, "path", [str(folder), *sys.path]))
        stack.enter_context(chdir(folder))
        stack.callback(_forget_modules, folder)
        start = bandstand.Simulation.__init__

        def start_and_close_later(sim, *arguments, **keywords):
            start(sim, *arguments, **keywords)
            stack.callback(sim.close)

        stack.enter_context(mock.patch.object(bandstand.Simulation, "__init__", start_and_close_later))

    def take(self, block):
        markers = block.markers
        assert block.language, "name the block's language, or call it text"
        for name in markers.get("corpus", "").split():
            for each in (self.corpus() / name).iterdir():
                if each.is_dir() and not Path(each.name).exists():
                    Path(each.name).symlink_to(each)
        if "file" in markers:
            Path(markers["file"]).parent.mkdir(parents=True, exist_ok=True)
            Path(markers["file"]).write_text(block.text, encoding="utf-8")
        runs = not {"file", "not run"} & markers.keys()
        assert markers.get("not run") != "", "say why it is not run"
        match block.language:
            case "python":
                self._python(block, runs)
            case "sh" | "console":
                self._shell(block, runs)
            case "xml":
                _read_xml(block, runs)
            case "yaml":
                _read_yaml(block, runs)
            case "json":
                json.loads(block.text)
            case "toml":
                tomllib.loads(block.text)
            case other:
                assert other in ("text", "csv") or not runs, f"nothing runs {other}: mark it as not run"

    def _python(self, block, runs):
        code = compile("\n" * block.line + block.text, block.page, "exec")
        if runs:
            with warnings.catch_warnings():
                warnings.simplefilter("error", UserWarning)  # such as of a topic that nobody hears
                exec(code, self.names)

    def _shell(self, block, runs):
        if block.language == "console":
            parts = re.split(r"^\$ ", block.text.replace("\\\n", " "), flags=re.MULTILINE)
            assert not parts[0], "a console block starts with a prompt"
            steps = [part.splitlines() for part in parts[1:]]
        else:
            steps = [[command] for command in terminal.commands(block.text)]
        for number, (command, *shown) in enumerate(steps, 1):
            last = number == len(steps)
            if not runs:
                _expect(command, terminal.parse(command))
            elif last and "background" in block.markers:
                self.stack.enter_context(terminal.in_background(command))
            else:
                _expect(command, terminal.run(command), int(block.markers.get("status", 0)) if last else 0, shown)


def _expect(command, result, wanted=0, shown=()):
    status, printed = result
    print(f"$ {command}\n{printed}")
    assert status == wanted, f"{command}\nended with {status}, and not {wanted}:\n{printed}"
    assert shows(printed, shown), f"{command}\ndid not print what the page shows, but:\n{printed}"


def _read_xml(block, runs):
    """Load it, by default inside the bundled rover. Nothing in it may be ignored."""
    text = re.sub(r"^<\?xml.*?\?>", "", block.text)
    elements = list(etree.fromstring(f"<all xmlns:bandstand='bandstand'>{text}</all>").iterchildren("*"))
    if not runs:
        return
    source = Path("snippet.xml")
    if elements[0].tag in ("sdf", "robot", "mujoco", "overlay"):
        source.write_text(block.text, encoding="utf-8")
    else:
        usual = {"model": "world", "sensor": "left_wheel"}.get(elements[0].tag, "rover")
        document = etree.fromstring("<sdf version='1.11'><world name='world'/></sdf>")
        document[0].append(etree.parse(bandstand.bundled.ROVER).find("model"))
        document.xpath("//*[@name=$name]", name=block.markers.get("inside", usual))[0].extend(elements)
        source.write_bytes(etree.tostring(document))
    with bandstand.load(source, run_code=True) as sim:
        ignored = [str(finding) for finding in sim.findings if finding.kind == "ignored"]
    assert not ignored, ignored


def _read_yaml(block, runs):
    """Lay it over an example's keys, or in its place if it is whole, and give that to the example's reader."""
    keys = yaml.safe_load(block.text)
    for command in re.findall(r"^\s*(?:- )?run: (.*)", block.text, re.MULTILINE):  # a CI job's steps
        _expect(command, terminal.parse(command))
    if runs:
        assert "inside" in block.markers, "save it as a file, or say which example it goes inside"
        example = Path(block.markers["inside"])
        others = {} if "version" in keys else yaml.safe_load(example.read_text(encoding="utf-8"))
        merged = example.with_name("snippet.yaml")
        merged.write_text(yaml.safe_dump(others | keys), encoding="utf-8")
        _YAML_READERS[example.parent.name](merged)


def _forget_modules(folder):
    """Two pages may each have a module of one name."""
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(folder)):
            del sys.modules[name]
