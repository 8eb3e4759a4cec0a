"""One word has one meaning, so that a search for a class finds one."""

import ast
from collections import defaultdict
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src/bandstand"


def test_no_two_classes_share_a_name():
    """Message types are left out, since they keep the names that ROS gives them."""
    homes = defaultdict(list)
    for path in sorted(SOURCE.rglob("*.py")):
        module = path.relative_to(SOURCE)
        package = module.parts[1].removesuffix(".py") if module.parts[0] == "messages" else ""
        if package.endswith(("msgs", "interfaces")) or (SOURCE / f"messages/interfaces/{package}.txt").exists():
            continue
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(module.as_posix())
    assert {"Simulation", "Message"} <= homes.keys()
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}
