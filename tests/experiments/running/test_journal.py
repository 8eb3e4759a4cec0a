import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from bandstand import InputError
from bandstand.experiments.running import Journal, TrialOutcome


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out" / "journal.jsonl"


def test_a_journal_cut_at_any_byte_keeps_each_whole_outcome(path):
    with Journal(path, {"seed": 1}) as journal:
        journal.add(TrialOutcome(2, np.array([0.1, 1 / 3])))
        journal.add(TrialOutcome(0, None, "hung", "too\nlong"))
    whole = path.read_bytes()
    for size in range(len(whole) + 1):
        path.write_bytes(whole[:size])
        with Journal(path, {"seed": 1}) as journal:
            journal.add(TrialOutcome(1))
        with Journal(path, {"seed": 1}) as journal:
            kept = list(journal)
        assert [each.index for each in kept] == [[1], [1], [1, 2], [0, 1, 2]][whole[:size].count(b"\n")]
    assert kept == [TrialOutcome(0, None, "hung", "too\nlong"), TrialOutcome(1), TrialOutcome(2, [0.1, 1 / 3])]


def test_changed_inputs_are_named_and_nothing_is_lost(path, tmp_path):
    (world := tmp_path / "room.sdf").write_text("one")
    with Journal(path, {"room.sdf": world, "seed": 1}) as journal:
        journal.add(TrialOutcome(0))
    before = path.read_bytes()
    world.write_text("two")
    with pytest.raises(InputError, match=r"Changed: room\.sdf\. "):
        Journal(path, {"room.sdf": world, "seed": 1})
    assert path.read_bytes() == before
    with Journal(path, {"room.sdf": world, "seed": 1}, restart=True) as journal:
        assert not len(journal)


def test_two_runs_cannot_share_a_journal(path):
    with Journal(path, {}), pytest.raises(InputError, match="another run"):
        Journal(path, {})


@pytest.mark.parametrize(("text", "expected"), [("my notes", "not a journal"), ('{"bandstand_journal":2}\n', "newer")])
def test_other_files_are_left_alone(tmp_path, text, expected):
    (path := tmp_path / "journal.jsonl").write_text(text)
    with pytest.raises(InputError, match=expected):
        Journal(path, {}, restart=True)
    assert path.read_text() == text


def test_on_windows_too_one_run_has_a_folder_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr("bandstand.experiments.running.journal.sys", SimpleNamespace(platform="win32"))
    # Where Windows is only pretended, that lock keeps out other processes alone.
    script = "import sys, fasteners; sys.exit(0 if fasteners.InterProcessLock(sys.argv[1]).acquire(False) else 3)"
    other = [sys.executable, "-c", script, tmp_path / "journal.lock"]
    with Journal(tmp_path / "journal.jsonl", {}):
        assert subprocess.run(other, check=False).returncode == 3
    other[2] = "import sys, fasteners; lock = fasteners.InterProcessLock(sys.argv[1]); print(lock.acquire()); input()"
    with subprocess.Popen(other, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip() == b"True"
        with pytest.raises(InputError, match="another run"):
            Journal(tmp_path / "journal.jsonl", {})
        holder.communicate(b"\n")
    Journal(tmp_path / "journal.jsonl", {}).close()
