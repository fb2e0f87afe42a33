"""What the planner and the sweep loop ask of a target."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from sharebench.experiments.plan import JobSetPlan, Plan
from sharebench.model.job_set import Progress
from sharebench.model.layout import Cluster, Layout
from sharebench.model.settings import ClusterSettings
from sharebench.model.store import SweepFolder

OnStep = Callable[[str, float | None], None]
"""Takes what is being done, and the part of it that is done if that is known."""


@dataclass(frozen=True)
class Environment:
    versions: dict[str, str]
    hardware: dict[str, str | int | bool]
    notes: tuple[str, ...]


class JobSet(Protocol):
    spark_properties: list[dict[str, str]]

    def follow(self) -> Iterator[Progress]:
        """Ends when the job set does. If that is too soon, the last item is `Failed`."""


class Platform(Protocol):
    """What outlives runs."""

    def environment(self, cluster: Cluster) -> Environment: ...

    def applied(self, plan: JobSetPlan, folder: SweepFolder) -> AbstractContextManager[JobSet]:
        """Start a job set, and destroy it on leaving."""


class Target(Protocol):
    name: str

    def cluster(self, settings: ClusterSettings) -> Cluster:
        """The user's settings, with what they leave open filled in."""

    def check_fit(self, cluster: Cluster, layout: Layout, driver_heap_mib: int) -> None: ...

    def check_data(self, scale_factor: float, tables: set[str]) -> None: ...

    def prepare(self, plan: Plan, on_step: OnStep) -> Platform: ...
