import os
import sys

import pytest

from bandstand.support.errors import InputError
from bandstand.support.file_guard import guarding_files
from bandstand.support.storage import remove_output, replacing, staged, together


def write(path, text):
    with replacing(path) as scratch:
        scratch.write_text(text)


def test_files_that_go_together_change_only_when_all_are_whole(tmp_path):
    one, other = tmp_path / "one", tmp_path / "other"
    write(one, "old")
    write(other, "old")

    def change(failing):
        with together():
            write(one, "new")
            remove_output(other)
            assert (one.read_text(), staged(one).read_text(), other.exists()) == ("old", "new", True)
            if failing:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        change(failing=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"one": "old", "other": "old"}
    change(failing=False)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"one": "new"}


def test_a_job_keeps_what_it_reads_even_while_writing_but_not_what_it_made(tmp_path):
    theirs, ours = tmp_path / "theirs", tmp_path / "ours"
    theirs.write_text("kept")
    with guarding_files():
        write(ours, "first")
        write(ours, ours.read_text() + " and second")
        with pytest.raises(InputError, match="an input"), replacing(theirs) as scratch:
            scratch.write_text(theirs.read_text().upper())
    assert (theirs.read_text(), ours.read_text()) == ("kept", "first and second")
    write(theirs, "outside a job")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ours", "theirs"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs permissions and pipes")
def test_a_private_file_stays_private_and_a_pipe_is_not_replaced(tmp_path):
    (private := tmp_path / "private").touch(0o600)
    write(private, "new")
    assert private.stat().st_mode & 0o777 == 0o600
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(InputError, match="pipe"):
        write(pipe, "new")
    assert pipe.is_fifo()
