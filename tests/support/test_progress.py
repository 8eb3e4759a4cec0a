import io
import subprocess
import sys

from bandstand.support import progress
from bandstand.support.progress import Progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_short_job_leaves_nothing_in_a_log(capsys):
    with Progress("Rendering", 2) as shown:
        shown.advance()
    assert capsys.readouterr() == ("", "")


def test_a_long_job_leaves_lines_in_a_log(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_LINE_EVERY", -1.0)
    with Progress("Rendering", 2000, done=1500) as shown:
        shown.advance()
    with Progress("Reading", unit="evaluations") as shown:
        shown.note = "least error 0.5"
        shown.update(12, label="Fitting")
    assert capsys.readouterr() == ("", "Rendering: 1,501 of 2,000\nFitting: 12 evaluations, least error 0.5\n")


def test_hidden_progress_says_nothing(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_LINE_EVERY", -1.0)
    with Progress("Rendering", 2, shown=False) as shown:
        shown.advance()
        shown.say("Resuming")
    assert capsys.readouterr() == ("", "")


def test_a_bar_shows_its_label_as_text_and_leaves_piped_results_alone(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(progress, "error_console", progress.error_console.__wrapped__)
    with Progress("[bold]arm", 4) as shown:
        shown.advance(3)
        print("a result")
    assert "[bold]arm: 3 of 4" in terminal.getvalue()
    assert capsys.readouterr().out == "a result\n"


def test_rich_and_matplotlib_wait_until_they_are_needed():
    code = (
        "import sys; from bandstand.support import figures, html_report, json_text, progress\n"
        "with progress.Progress('job', 1) as shown: shown.advance()\n"
        "print({'rich', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"
