"""Whether other programs took enough of the workers' cores to move a run's latencies."""

from collections.abc import Iterator

import numpy as np

from sharebench.analysis.run import Run

PART_OF_CORES = 0.1
PART_OF_CORES_AT_WORST = 0.4
WORST_SECONDS = 10.0
# CPU times come in ticks, so a very short run must lose this much before it shows anything.
_LEAST_CORE_SECONDS = 0.5
_UNWATCHED_SECONDS = 2.0


def foreign_load_faults(run: Run) -> Iterator[str]:
    if "foreign load" in run.record.unmeasured:
        return
    samples = [row for row in run.nodes if row.foreign_cores is not None]
    if (
        not samples
        or samples[0].time - samples[0].interval > _UNWATCHED_SECONDS
        or samples[-1].time < run.ended - _UNWATCHED_SECONDS
    ):
        yield "the nodes were not sampled throughout, so foreign load cannot be ruled out"
        return

    times = [samples[0].time - samples[0].interval, *(row.time for row in samples)]
    so_far = np.cumsum([0, *((row.foreign_cores or 0) * row.interval for row in samples)])
    since, until = np.array([(query.scheduled, query.finished) for query in run.measured]).reshape(-1, 2).T
    cores = run.record.cluster.cores

    # Weighted by the queries in flight, as its effect on the mean latency is.
    suffered = np.interp(until, times, so_far) - np.interp(since, times, so_far)
    mean = suffered.sum() / max((until - since).sum(), 1e-9)
    if mean > PART_OF_CORES * cores and so_far[-1] > _LEAST_CORE_SECONDS:
        yield _fault(mean, cores, "while queries ran")
        return

    starts = np.arange(since.min(initial=run.ended), run.ended, 1.0)
    in_flight = np.searchsorted(np.sort(since), starts + WORST_SECONDS) > np.searchsorted(np.sort(until), starts)
    windows = (np.interp(starts + WORST_SECONDS, times, so_far) - np.interp(starts, times, so_far)) / WORST_SECONDS
    if (worst := windows[in_flight].max(initial=0)) > PART_OF_CORES_AT_WORST * cores:
        yield _fault(worst, cores, f"for {WORST_SECONDS:.0f} s")


def _fault(used: float, cores: int, when: str) -> str:
    return (
        f"foreign load: other programs used {used:.2f} of the workers' {cores} cores {when}; close them and run again"
    )
