"""A file's camera saves its pictures in the working folder, and replaces none."""

import pytest

import bandstand
from bandstand.support.file_guard import guarding_files, reserve


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")

    def run(folder, **options):
        view = f"<image><width>8</width><height>8</height></image><save enabled='true'><path>{folder}</path></save>"
        sensor = f"<sensor name='eye' type='camera'><topic>eye</topic><update_rate>10</update_rate><camera>{view}"
        link = f"<static>1</static><link name='l'>{sensor}</camera></sensor></link>"
        (file := tmp_path / "here/m.sdf").write_text(f"<sdf version='1.9'><model name='m'>{link}</model></sdf>")
        with bandstand.load(file, **options) as sim:
            sim.subscribe("/eye", lambda _: None)
            sim.run(0.15)
            return " ".join(each.message for each in sim.findings)

    return run


@pytest.mark.parametrize("folder", ["../outside", "{}/outside", "link/frames", ".config"])
def test_nothing_is_written_elsewhere_unless_the_user_allows_it(run, tmp_path, folder):
    (tmp_path / "here/link").symlink_to(tmp_path)
    assert "--any-path" in run(folder.format(tmp_path))
    assert not list(tmp_path.rglob("*.png"))
    run(folder.format(tmp_path), any_path=True)
    assert list((tmp_path / "here" / folder.format(tmp_path)).glob("*.png"))


def test_pictures_that_are_there_stay(run, tmp_path):
    run("frames")
    first = list((tmp_path / "here/frames").iterdir())
    for picture in first:
        picture.write_text("mine")
    run("frames")
    assert {each.read_text() for each in first} == {"mine"}
    assert len(list((tmp_path / "here/frames").glob("*_run2_*.png"))) == len(first)


def test_the_other_outputs_of_a_run_are_left_their_names(run, tmp_path):
    run("first")
    name = min((tmp_path / "here/first").iterdir()).name
    with guarding_files():
        reserve([tmp_path / "here/frames" / name, tmp_path / "here/run.mcap"])
        run("frames")
        with pytest.raises(bandstand.Error, match=r"run\.mcap is to be a file"):
            run("run.mcap/frames")
    assert {"_run2_" in each.name for each in (tmp_path / "here/frames").iterdir()} == {True}
    assert not (tmp_path / "here/run.mcap").exists()
