"""From what the user asked for to a plan. Every check is made here, before anything starts."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Protocol

from sharebench.generator.queries import resolve
from sharebench.generator.shipped import CATALOG_SCALE_FACTOR, shipped_workload, shipped_workloads
from sharebench.model.errors import InputError, Problems, did_you_mean
from sharebench.model.layout import Cluster, Layout, lay_out
from sharebench.model.project import Project, Stack
from sharebench.model.records import PlannedRun
from sharebench.model.settings import ClusterSettings, DatasetSettings
from sharebench.model.strict import Location
from sharebench.model.tpcds import TABLES, fact_scale
from sharebench.model.words import counted
from sharebench.model.workload import read_workload
from sharebench.planning.plan import JobSetPlan, NamedWorkload, Plan, RunPlan


class Capacity(Protocol):
    """What the planner asks of a target."""

    def cluster(self, settings: ClusterSettings) -> Cluster:
        """The user's settings, with what they leave open filled in."""

    def check_fit(self, job_set: JobSetPlan) -> None: ...

    def check_data(self, scale_factor: float, tables: set[str]) -> None: ...


@dataclass(frozen=True)
class Request:
    mechanisms: Sequence[str]
    workloads: Sequence[str]  # Shipped names or paths. If there are none, those of the stack files.
    seed: int
    flags: Mapping[Location, object] = field(default_factory=dict)
    workload_changes: Mapping[str, float] = field(default_factory=dict)  # To the shipped workloads' settings.


def make_plan(project: Project, request: Request, target: Capacity) -> Plan:
    """Every mechanism gets the same workloads in the same shuffled order, on the same cluster and data."""
    problems = Problems()
    stacks = []
    for mechanism in dict.fromkeys(request.mechanisms):
        with problems.collect():
            stacks.append(project.stack(mechanism, request.flags))
    problems.raise_any()
    _check_comparable(stacks, own_workloads=bool(request.workloads))

    common = stacks[0].settings
    cluster = target.cluster(common.cluster)
    scale_factor = scale_factor_for(common.dataset, cluster)
    groups = _like_workloads(project, request, stacks[0], cluster, scale_factor)

    shuffler = random.Random(request.seed)
    job_sets: list[JobSetPlan] = []
    for (apps, time_scale), workloads in groups.items():
        shuffler.shuffle(workloads)
        order = tuple(shuffler.sample(range(apps), apps))
        for stack in shuffler.sample(stacks, len(stacks)):
            with problems.collect(str(stack.path)):
                settings = stack.settings.shrunk(time_scale).model_copy(update={"apps": apps})
                layout = lay_out(settings.mechanism, cluster, apps)
                job_set_id = f"{len(job_sets) + 1:02}-{_slug(stack.name)}"
                runs = tuple(
                    RunPlan(
                        f"{job_set_id}-{place}-{_slug(source.name)}",
                        PlannedRun(workload=source.name, mechanism=stack.name, apps=apps, repetition=1),
                        source,
                    )
                    for place, source in enumerate(workloads, start=1)
                )
                notes = _notes(stack.name, layout, time_scale, scale_factor)
                job_sets.append(
                    JobSetPlan(job_set_id, stack.name, settings, cluster, layout, scale_factor, order, runs, notes)
                )
                target.check_fit(job_sets[-1])
    with problems.collect():
        target.check_data(scale_factor, {table for job_set in job_sets for table in job_set.tables})
    problems.raise_any()
    return Plan(request.seed, tuple(job_sets))


def scale_factor_for(dataset: DatasetSettings, cluster: Cluster) -> float:
    """By default, two apps each have as much data for a core as the shipped catalog was measured with."""
    return dataset.scale_factor or float(round(CATALOG_SCALE_FACTOR * cluster.cores / 2))


def _check_comparable(stacks: Sequence[Stack], own_workloads: bool) -> None:
    problems = Problems()
    first = stacks[0]
    for place, stack in enumerate(stacks):
        if any(stack.name == earlier.name for earlier in stacks[:place]):
            problems.add(f"{stack.path}: another mechanism is also called '{stack.name}'. Rename one of the files.")
        for name in (
            "cluster",
            "dataset",
            "kubernetes",
            "pods.tolerations",
            "apps",
            *(() if own_workloads else ("workloads",)),
        ):
            if attrgetter(name)(stack.settings) != attrgetter(name)(first.settings):
                problems.add(
                    f"{stack.path}: sharebench:{name} differs from that of {first.path}, so the two cannot be compared."
                )
    problems.raise_any()


def _like_workloads(
    project: Project, request: Request, stack: Stack, cluster: Cluster, scale_factor: float
) -> dict[tuple[int, float], list[NamedWorkload]]:
    """Workloads with the same number of apps and the same time-outs can share a job set."""
    if not (names := request.workloads or stack.settings.workloads):
        raise InputError(f"{stack.path}: lists no sharebench:workloads. Name a workload on the command line.")
    folder = Path() if request.workloads else project.file.parent
    problems = Problems()
    groups: dict[tuple[int, float], list[NamedWorkload]] = {}
    seen: dict[str, str] = {}
    for name in dict.fromkeys(names):
        with problems.collect():
            source = _load(name, folder, request, stack.settings.apps, cluster, scale_factor)
            header = source.workload.header
            if seen.setdefault(source.name, name) != name:
                raise InputError(f"{name}: has the same name as {seen[source.name]}. Rename one of the files.")
            if request.flags.get(("apps",), header.apps) != header.apps:
                raise InputError(f"{name}: is a workload for {header.apps} apps, and --apps asks for another number.")
            groups.setdefault((header.apps, header.time_scale), []).append(source)
    problems.raise_any()
    return groups


def _load(name: str, folder: Path, request: Request, apps: int, cluster: Cluster, scale_factor: float) -> NamedWorkload:
    path = folder / name
    if name in shipped_workloads():
        workload = shipped_workload(
            name,
            apps=apps,
            cores=cluster.cores,
            scale_factor=fact_scale(scale_factor),
            seed=request.seed,
            changes=request.workload_changes,
        )
    elif path.exists():
        workload = read_workload(path)
    else:
        raise InputError(f"{path}: is no file and no shipped workload. {did_you_mean(name, shipped_workloads())}")

    problems = Problems()
    queries = {}
    for variant in workload.variants:
        with problems.collect(name):
            queries[variant] = resolve(variant, path.parent)
            for table in sorted(queries[variant].tables - TABLES.keys()):
                problems.add(f"{name}: {variant.query} reads '{table}', no TPC-DS table. {did_you_mean(table, TABLES)}")
    problems.raise_any()
    return NamedWorkload(path.stem, workload, queries)


def _notes(mechanism: str, layout: Layout, time_scale: float, scale_factor: float) -> tuple[str, ...]:
    notes = []
    if layout.unused_nodes:
        unused = counted(len(layout.unused_nodes), "node")
        notes.append(f"{mechanism} leaves {unused} unused, since {layout.apps} apps do not divide the nodes evenly.")
    if time_scale < 1 and layout.kind == "elastic":
        notes.append(
            f"The workload and its time-outs are shrunk to {time_scale:.0%} of their full size. Starting an executor "
            f"takes as long as ever, so it costs {mechanism} more than it would at full size."
        )
    if time_scale > 1:
        notes.append(f"The workload and its time-outs are stretched to {time_scale:.0%}, to suit the size of the data.")
    if fact_scale(scale_factor) != scale_factor:
        notes.append(f"The sales and returns tables are those of scale factor {fact_scale(scale_factor):g}.")
    return tuple(notes)


def _slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", name)[:60].strip("-")
