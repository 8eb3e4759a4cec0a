"""`benchmarks/strain.py full` fills the disk for every command."""

from pathlib import Path

import pytest
from helpers.straining import arguments_of, faults, run_command, with_file_limit


@pytest.mark.parametrize("job", ["run", "convert", "map", "render a video"])
def test_a_command_says_what_it_cannot_write_and_leaves_no_half_file(tmp_path, job):
    if job == "render a video":
        pytest.importorskip("imageio_ffmpeg")
    ending = run_command(arguments_of(job, tmp_path, tmp_path), **with_file_limit(1000))
    assert faults(ending, tmp_path, (1, 2)) == []
    assert f"cannot write {tmp_path}" in ending.said


def test_a_scenario_whose_recording_fills_the_disk_has_not_diverged(tmp_path):
    ending = run_command(arguments_of("test", tmp_path, tmp_path), **with_file_limit(5000))
    assert faults(ending, tmp_path, (1, 2)) == []
    assert "cannot write" in ending.printed
    assert "diverged" not in ending.printed.lower()


@pytest.mark.parametrize("words", [["--help"], ["matlab"], ["check", "bandstand://rover", "--json"]])
def test_a_full_standard_output_is_an_error(words):
    with Path("/dev/full").open("w") as full:
        ending = run_command(words, stdout=full)
    assert (ending.status, ending.said) == (2, "error: cannot write the output: No space left on device.\n")


def test_a_full_standard_error_does_not_change_the_status():
    with Path("/dev/full").open("w") as full:
        assert run_command(["check", "missing.sdf"], stderr=full).status == 2


def test_a_closed_standard_output_is_no_error():
    assert run_command(["matlab"], through=("sh", "-c", 'exec "$@" >&-', "sh"))[:2] == (0, "")
