"""``bandstand doctor``: says why ROS 2 nodes and a simulator do not see each other."""

from dataclasses import asdict

from bandstand.cli import output
from bandstand.cli.main import DONE, FAILED
from bandstand.cli.options import Json
from bandstand.support.phrases import counted


def doctor(*, json: Json = False) -> int:
    """Say why ROS 2 nodes and the simulator do not see each other.

    Run it in the terminal whose nodes have trouble, while the simulator runs. It changes nothing.
    """
    from bandstand.tools.doctor.diagnosis import diagnose, summary
    from bandstand.tools.doctor.examination import examine

    evidence = examine()
    problems, lines = diagnose(evidence), summary(evidence)
    if json:
        facts = {"terminal": asdict(evidence.here), "simulators": list(map(asdict, evidence.simulators))}
        output.print_result({"problems": list(map(asdict, problems)), "summary": lines, **facts})
    else:
        for number, problem in enumerate(problems, 1):
            output.results.print(f"{number}. {problem.text}\n   {problem.remedy}\n")
        output.results.print("\n".join(lines), style="dim")
        output.results.print(f"Found {counted(len(problems), 'problem')}." if problems else "Found nothing wrong.")
    return FAILED if problems else DONE
