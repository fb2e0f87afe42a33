"""Each node's CPU and memory, and how much of the workers' CPU time was not ShareBench's."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from sharebench.experiments.reaper import members
from sharebench.experiments.targets.local.machine import busy_seconds
from sharebench.model.files import MIB
from sharebench.model.rows import ALL_NODES, NodeRow

_HARNESS = ""


@dataclass
class _Reading:
    at: float
    busy: dict[int, float]  # CPU seconds so far, for each CPU of the machine.
    used: dict[psutil.Process, tuple[str, float]] = field(default_factory=dict)  # Each process's node and CPU seconds.
    memory: Counter[str] = field(default_factory=Counter)


class NodeSampler:
    def __init__(
        self,
        group: int,
        workers: Mapping[int, str],
        node_cpus: Mapping[str, Sequence[int]],
        cpus: Sequence[int],
        pinned: bool,
    ) -> None:
        """`workers` gives the node of each worker's process id. `cpus` are all that ShareBench may run on."""
        self._group, self._workers, self._node_cpus, self._cpus, self._pinned = group, workers, node_cpus, cpus, pinned
        self._last = self._read()

    def sample(self, start: float) -> list[NodeRow]:
        """The use since the last sample. `start` is the run's, on the monotonic clock."""
        before, now = self._last, self._read()
        self._last = now
        interval = now.at - before.at
        own: dict[str, float] = dict.fromkeys([*self._node_cpus, _HARNESS], 0.0)
        for process, (node, seconds) in now.used.items():
            own[node] += (seconds - before.used.get(process, (node, 0.0))[1]) / interval

        def busy_on(cpus: Sequence[int]) -> float:
            return sum(now.busy[cpu] - before.busy[cpu] for cpu in cpus) / interval

        at = now.at - start
        rows = [
            NodeRow(
                *(at, interval, node, len(cpus)),
                busy_cores=busy_on(cpus) if self._pinned else own[node],
                executor_cores=own[node],
                harness_cores=None,
                foreign_cores=None,
                memory_mib=now.memory[node] / MIB,
            )
            for node, cpus in self._node_cpus.items()
        ]
        cores = sum(row.cores for row in rows)
        busy, executors = sum(row.busy_cores for row in rows), sum(own[node] for node in self._node_cpus)
        # Drivers and other programs move between CPUs, so their use is known only for the whole machine. What fits on
        # spare CPUs takes nothing from the workers.
        foreign = busy_on(self._cpus) - sum(own.values())
        foreign = min(foreign, busy - executors) if self._pinned else foreign - (len(self._cpus) - cores)
        memory = sum(row.memory_mib for row in rows)
        return [
            *rows,
            NodeRow(at, interval, ALL_NODES, cores, busy, executors, own[_HARNESS], max(0.0, foreign), memory),
        ]

    def _read(self) -> _Reading:
        processes = [psutil.Process(), *members(self._group)]
        reading = _Reading(time.monotonic(), busy_seconds())
        for process in processes:
            with suppress(psutil.Error), process.oneshot():
                node = self._workers.get(process.pid) or self._workers.get(process.ppid(), _HARNESS)
                times = process.cpu_times()
                reading.used[process] = (node, times.user + times.system)
                reading.memory[node] += process.memory_info().rss
        return reading
