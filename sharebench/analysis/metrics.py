"""The figures of one run. docs/method.md defines them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sharebench.analysis.run import Run
from sharebench.model.rows import ALL_NODES, NodeRow


@dataclass(frozen=True)
class Metrics:
    """None is what the run gave no measurement of."""

    queries: int
    unfinished: int
    latency_mean_s: float | None
    latency_median_s: float | None
    latency_p95_s: float | None
    dispatch_lag_p99_ms: float | None
    executor_cores: float | None
    harness_cores: float | None
    foreign_cores: float | None
    slots_per_node: int
    failed_tasks: int
    gc_s: float | None
    spill_bytes: int | None


def latencies(run: Run) -> list[float]:
    """A query that ran out of time or memory counts with its time so far. A broken one has no latency."""
    return [query.latency for query in run.measured if query.status != "failed"]


def measure(run: Run) -> Metrics:
    times, layout, tasks = latencies(run), run.record.layout, run.tasks
    whole = [row for row in run.nodes if row.node == ALL_NODES and row.foreign_cores is not None]
    return Metrics(
        queries=len(run.measured),
        unfinished=sum(query.status != "ok" for query in run.measured),
        latency_mean_s=float(np.mean(times)) if times else None,
        latency_median_s=_percentile(times, 50),
        latency_p95_s=_percentile(times, 95),
        dispatch_lag_p99_ms=_percentile([query.dispatch_lag * 1000 for query in run.measured], 99),
        executor_cores=_mean_over_time(whole, lambda row: row.executor_cores),
        harness_cores=_mean_over_time(whole, lambda row: row.harness_cores),
        foreign_cores=_mean_over_time(whole, lambda row: row.foreign_cores),
        slots_per_node=layout.executors_per_node * layout.executor.slots,
        failed_tasks=sum(task.end_reason not in ("Success", "TaskKilled") for task in tasks),
        gc_s=sum(task.gc_ms for task in tasks) / 1000 if run.logs else None,
        spill_bytes=sum(task.spilled_bytes for task in tasks) if run.logs else None,
    )


def _percentile(values: Sequence[float], percent: float) -> float | None:
    return float(np.percentile(values, percent)) if values else None


def _mean_over_time(rows: Sequence[NodeRow], cores: Callable[[NodeRow], float | None]) -> float | None:
    seconds = sum(row.interval for row in rows)
    return sum((cores(row) or 0) * row.interval for row in rows) / seconds if seconds else None
