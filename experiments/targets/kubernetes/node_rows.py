"""From Telegraf's counters to nodes.csv, with each node's CPU time divided among those who used it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sharebench.experiments.targets.kubernetes.node_samples import POD_CPU, Samples, Series
from sharebench.model.files import MIB
from sharebench.model.rows import ALL_NODES, NodeRow

# What the kubelet, the container runtime and the kernel may use outside any pod, before the rest counts as foreign.
SYSTEM_CORES = 0.15
SYSTEM_PART_OF_CORES = 0.02
_SMOOTHING_SECONDS = 3

Owner = Literal["executor", "harness"]
Column = NDArray[np.float64]


@dataclass(frozen=True)
class SampledNode:
    name: str
    cpus: int
    samples: Samples

    @property
    def span(self) -> tuple[float, float]:
        """The time that its samples cover."""
        series = self.samples.get("time_active", {}).values()
        return max((each.times[0] for each in series), default=np.inf), min(
            (each.times[-1] for each in series), default=0
        )


def node_rows(
    nodes: Sequence[SampledNode], owners: Mapping[str, Owner], cores: int, start: float, seconds: float
) -> list[NodeRow]:
    """`owners` has the uids of the pods that are not foreign. Rows span a node's samples, and bridge gaps in them."""
    edges = start + np.append(np.arange(0.0, seconds), seconds)
    columns = {node.name: _columns(node, owners, cores, edges) for node in nodes}
    covered = {node.name: (edges[:-1] >= node.span[0]) & (edges[1:] <= node.span[1]) for node in nodes}
    everywhere = set.intersection(*map(set, map(dict.keys, columns.values())))
    columns[ALL_NODES] = {name: np.sum([each[name] for each in columns.values()], axis=0) for name in everywhere}
    covered[ALL_NODES] = np.logical_and.reduce(list(covered.values()))
    rows = []
    for step, (before, at) in enumerate(pairwise(edges)):
        for node in filter(lambda node: covered[node][step], columns):
            values = {name: float(column[step]) for name, column in columns[node].items()}
            rows.append(
                NodeRow(
                    time=float(at - start),
                    interval=float(at - before),
                    node=node,
                    cores=cores * len(nodes) if node == ALL_NODES else cores,
                    busy_cores=values.pop("busy"),
                    executor_cores=values.pop("executor", None),
                    harness_cores=values.pop("harness", None),
                    foreign_cores=values.pop("foreign", None),
                    **values,
                )
            )
    return rows


def _columns(node: SampledNode, owners: Mapping[str, Owner], cores: int, edges: Column) -> dict[str, Column]:
    is_new_after = node.span[0] + 0.5  # Telegraf's first look at a node takes in all that it has.

    def rate(*series: Series) -> Column:
        # A new pod's counter begins at nothing, and any stays where it ended. One that falls was reset.
        so_far = (
            np.interp(edges, each.times, each.values, left=0 if each.times[0] > is_new_after else None)
            for each in series
        )
        return sum((np.diff(each).clip(min=0) for each in so_far), np.zeros(len(edges) - 1)) / np.diff(edges)

    def total(field: str) -> Column:
        sources = node.samples.get(field, {})
        # On Azure, eth0 already counts the traffic of its accelerated twin.
        return rate(*(series for name, series in sources.items() if not (name.startswith("enP") and "eth0" in sources)))

    memory = node.samples.get("used", {}).get("", Series(edges, np.zeros(len(edges))))
    columns = {
        "busy": (total("time_active") - total("time_iowait")).clip(min=0),
        "memory_mib": np.interp(edges[1:], memory.times, memory.values) / MIB,
    }
    rates = {"disk_read": "read_bytes", "disk_write": "write_bytes", "received": "bytes_recv", "sent": "bytes_sent"}
    columns |= {f"{name}_mib_s": total(field) / MIB for name, field in rates.items() if field in node.samples}
    if pods := node.samples.get(POD_CPU):
        executors, harness, others = (
            rate(*(series for uid, series in pods.items() if owners.get(uid) == owner))
            for owner in ("executor", "harness", None)
        )
        stolen = total("time_steal")
        outside = _smoothed(columns["busy"] - stolen - executors - harness - others).clip(min=0)
        system = outside.clip(max=SYSTEM_CORES + SYSTEM_PART_OF_CORES * node.cpus)
        # What fits on cores beyond the planned ones takes nothing from the executors.
        foreign = (others + stolen + outside - system - (node.cpus - cores)).clip(min=0)
        columns |= {"executor": executors, "harness": harness + system, "foreign": foreign}
    return columns


def _smoothed(column: Column) -> Column:
    """The node's counters and its pods' are read a moment apart, so their difference jitters."""
    padded = np.pad(column, _SMOOTHING_SECONDS // 2, mode="edge")
    return np.convolve(padded, np.full(_SMOOTHING_SECONDS, 1 / _SMOOTHING_SECONDS), mode="valid")
