"""`bandstand.check`: runs every check on a description, and loads it to see what runs."""

from collections.abc import Mapping
from dataclasses import dataclass

from bandstand.core.bus import TopicInfo
from bandstand.formats.options import ReaderOptions, Search
from bandstand.loading.load import load
from bandstand.loading.sources import Loadable, description_of
from bandstand.physics.kinematic_tree import Tree
from bandstand.scene.model import ModelDescription
from bandstand.scene.single_model import laid_out
from bandstand.scene.world import World
from bandstand.support.consent import HOW_TO_ALLOW, may_run_code
from bandstand.support.errors import Finding, Findings
from bandstand.tools.check.contents import ContentsTree, TreeEntry
from bandstand.tools.check.masses import check_masses
from bandstand.tools.check.meshes import check_files, check_units
from bandstand.tools.check.overlaps import check_overlaps
from bandstand.tools.check.structure import check_angles, check_ghosts, check_limits, check_loose_links, check_twins
from bandstand.tools.overlaid import overlaid


@dataclass(frozen=True, slots=True)
class Report:
    """What a description holds, and the topics that it has when it is loaded."""

    contents: TreeEntry
    topics: Mapping[str, TopicInfo]


def check(
    source: Loadable,
    *,
    search: Search = (),
    args: Mapping[str, object] | None = None,
    skip_missing: bool = False,
    download: bool = False,
    world: str | None = None,
    physics: str | None = None,
    any_path: bool | None = None,
    run_code: bool | None = None,
) -> list[Finding]:
    """Return all that a run would report, and what looks like a mistake, in the order of files and lines.

    No Python that the file names is run.

    Args:
        source: Whatever `load` takes.
        search, args, skip_missing, download, world, physics, any_path: As for `load`.
        run_code: Say that you would allow that code, so that it is no finding. It still does not run here.

    Returns:
        The findings, each with its kind, file, line and message. A file with nothing wrong has none.

    Raises:
        InputError: For whatever `load` refuses.
    """
    findings = Findings()
    reader_options = ReaderOptions.from_keywords(
        search=search,
        args=args,
        skip_missing=skip_missing,
        download=download,
        world=world,
        physics=physics,
        any_path=any_path,
    )
    examine(description_of(source, findings, reader_options), findings, run_code)
    return in_order(findings)


def examine(description: World | ModelDescription, findings: Findings, run_code: bool | None = None) -> Report:
    """Run every check, adding to `findings`, and return what the description holds.

    What needs no engine comes first, since it may explain why the engine then refuses the description. The
    code that it names never runs. That is a finding, unless `run_code` or the environment allows it for a run.
    """
    description, _ = overlaid(description)
    layout = laid_out(description)
    tree = Tree(layout)
    check_files(layout, findings)
    check_masses(tree, check_units(layout, findings), findings)
    check_angles(layout, findings)
    check_limits(layout, findings)
    check_loose_links(layout, findings)
    check_ghosts(tree, findings)
    check_twins(layout, findings)
    with load(description, run_code=False) as sim:
        allowed = may_run_code(run_code)
        findings.extend(each for each in sim.findings if not (allowed and each.message.endswith(HOW_TO_ALLOW)))
        check_overlaps(sim.runtime.layout, sim.runtime.engine, findings)
        return Report(ContentsTree(tree, sim.plugins).of(description), sim.topics)


def in_order(findings: Findings) -> list[Finding]:
    """Sort by line within each file, and keep the files in the order in which they first have a finding."""
    files = {file: rank for rank, file in enumerate(dict.fromkeys(finding.file for finding in findings))}
    return sorted(findings, key=lambda finding: (files[finding.file], finding.line))
