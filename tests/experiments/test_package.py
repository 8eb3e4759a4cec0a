import subprocess
import sys


def test_importing_bandstand_is_enough_to_reach_experiments():
    code = (
        "import sys, bandstand\n"
        "print('bandstand.experiments' in sys.modules)\n"
        "print(bandstand.experiments.sweep.__name__, bandstand.experiments.Parameters.__name__)"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.split() == ["False", "sweep", "Parameters"]
