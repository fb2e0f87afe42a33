"""`sharebench run` and `sharebench demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from sharebench.cli.common import INTERRUPTED, Json, Out, Seed, TargetName, new_folder, say, seed_or_drawn
from sharebench.cli.report import report
from sharebench.model.errors import Problems

if TYPE_CHECKING:
    from sharebench.experiments.targets.base import Target
    from sharebench.model.project import Project
    from sharebench.model.strict import Location
    from sharebench.planning.plan import Plan
    from sharebench.planning.planner import Request

_DEMO_MECHANISMS = ("static", "dynamic", "shared")

Apps = Annotated[int | None, Option(help="Number of apps in a shipped workload. [default: the stack file's]")]
Nodes = Annotated[int | None, Option(help="Worker nodes. [default: to suit the target]")]
Cores = Annotated[int | None, Option(help="Cores of each worker node. [default: to suit the target]")]
Heap = Annotated[str | None, Option(metavar="SIZE", help="Executor heap on each node, such as 2g. [default: to suit]")]
ScaleFactor = Annotated[float | None, Option(help="Size of the TPC-DS data. [default: 2.5 for each worker core]")]


def demo(
    out: Out = None,
    apps: Annotated[int, Option(help="Number of apps.")] = 2,
    nodes: Nodes = None,
    cores_per_node: Cores = None,
    heap_per_node: Heap = None,
    scale_factor: ScaleFactor = None,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Compare static, dynamic and shared on this machine.

    Makes the data, runs alternating bursts of queries on real Spark under each mechanism, and writes a report.
    """
    from sharebench.planning.planner import Request

    flags = _flags(apps, nodes, cores_per_node, heap_per_node, scale_factor)
    # Two bursts for each app, all of them measured.
    changes = {"duration": 120.0 * apps, "lead_in": 0.0}
    _run(Request(_DEMO_MECHANISMS, ["bursty-alternating"], seed_or_drawn(seed), flags, changes), "local", out, as_json)


def run(
    mechanisms: Annotated[
        list[str], Option("--mechanism", "-m", help="A stack's name, or its file. Repeat it to compare several.")
    ],
    workloads: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORKLOAD]...", help="Files or shipped names. [default: the stack file's]"),
    ] = None,
    target: Annotated[TargetName, Option(help="Where to run.")] = "local",
    out: Out = None,
    apps: Apps = None,
    nodes: Nodes = None,
    cores_per_node: Cores = None,
    heap_per_node: Heap = None,
    scale_factor: ScaleFactor = None,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Run workloads under one or more mechanisms."""
    from sharebench.planning.planner import Request

    flags = _flags(apps, nodes, cores_per_node, heap_per_node, scale_factor)
    _run(Request(mechanisms, workloads or [], seed_or_drawn(seed), flags), target, out, as_json)


def _flags(
    apps: int | None, nodes: int | None, cores: int | None, heap: str | None, scale_factor: float | None
) -> "dict[Location, object]":
    flags: dict[Location, object] = {
        ("apps",): apps,
        ("cluster", "nodes"): nodes,
        ("cluster", "cores_per_node"): cores,
        ("cluster", "heap_per_node"): heap,
        ("dataset", "scale_factor"): scale_factor,
    }
    return {location: value for location, value in flags.items() if value is not None}


def _target(name: TargetName, project: "Project", request: "Request") -> "Target":
    if name == "local":
        from sharebench.experiments.targets.local.target import LocalTarget

        return LocalTarget()
    from sharebench.components.connection import Connection
    from sharebench.experiments.targets.kubernetes.stacks import Stacks
    from sharebench.experiments.targets.kubernetes.target import KubernetesTarget

    settings = project.stack(request.mechanisms[0], request.flags).settings
    return KubernetesTarget(Stacks(project, Connection.to(settings)), settings)


def _run(request: "Request", target_name: TargetName, out: Path | None, as_json: bool) -> None:
    import shlex

    from sharebench.cli.progress import SweepProgress
    from sharebench.experiments.sweep import run_sweep
    from sharebench.model.project import Project
    from sharebench.model.store import SweepFolder
    from sharebench.planning.planner import make_plan

    folder = SweepFolder(out or new_folder())
    problems = Problems()
    with problems.collect():
        folder.check_unused()
    with problems.collect():
        target = _target(target_name, project := Project.find(Path.cwd()), request)
        plan = make_plan(project, request, target)
    problems.raise_any()

    _announce(plan, folder.path)
    progress = SweepProgress(plan)
    try:
        with progress.status:
            run_sweep(plan, target, folder, progress)
    except KeyboardInterrupt:
        saved = f" To see what was measured: sharebench report {shlex.quote(str(folder.path))}"
        say("Interrupted, and everything is stopped." + saved * bool(folder.runs()))
        raise typer.Exit(INTERRUPTED) from None
    report(folder.path, as_json)


def _announce(plan: "Plan", folder: Path) -> None:
    from sharebench.model.words import counted

    first = plan.job_sets[0]
    say(
        f"{counted(len(plan.runs), 'run')} on {first.cluster}, at scale factor {first.scale_factor:g}, "
        f"with seed {plan.seed}, into {folder}"
    )
    for note in dict.fromkeys(note for job_set in plan.job_sets for note in job_set.notes):
        say(f"Note: {note}")
