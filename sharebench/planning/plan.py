"""A plan: everything that a sweep will run, checked and resolved."""

from dataclasses import dataclass

from sharebench.generator.queries import Query
from sharebench.model.catalog import Variant
from sharebench.model.layout import Cluster, Layout, driver_heap_mib
from sharebench.model.records import PlannedRun
from sharebench.model.settings import StackSettings
from sharebench.model.workload import Workload


@dataclass(frozen=True)
class NamedWorkload:
    name: str
    workload: Workload
    queries: dict[Variant, Query]


@dataclass(frozen=True)
class RunPlan:
    id: str
    planned: PlannedRun
    source: NamedWorkload


@dataclass(frozen=True)
class JobSetPlan:
    id: str
    mechanism: str
    settings: StackSettings  # With the time-outs that go with its workloads.
    cluster: Cluster
    layout: Layout
    scale_factor: float
    registration_order: tuple[int, ...]
    runs: tuple[RunPlan, ...]
    notes: tuple[str, ...]

    @property
    def driver_heap_mib(self) -> int:
        return driver_heap_mib(self.settings.mechanism, self.cluster)

    @property
    def queries(self) -> int:
        return sum(len(run.source.workload) for run in self.runs)

    @property
    def tables(self) -> set[str]:
        return {table for run in self.runs for query in run.source.queries.values() for table in query.tables}


@dataclass(frozen=True)
class Plan:
    seed: int
    job_sets: tuple[JobSetPlan, ...]

    @property
    def runs(self) -> list[RunPlan]:
        return [run for job_set in self.job_sets for run in job_set.runs]
