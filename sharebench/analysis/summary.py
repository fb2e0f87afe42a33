"""A sweep's results, as both the terminal and the report show them."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache

from sharebench.analysis.event_log import read_event_log
from sharebench.analysis.metrics import Metrics, measure
from sharebench.analysis.run import Run, load_run
from sharebench.analysis.verdict import judge
from sharebench.model.files import MIB
from sharebench.model.records import Judgement, PlannedRun, SweepRecord
from sharebench.model.store import SweepFolder
from sharebench.model.words import counted

_NOTABLE_SPEED_CHANGE = 1.25
_TOO_CLOSE = 1.05


@dataclass(frozen=True)
class Result:
    run: Run
    judgement: Judgement
    metrics: Metrics

    @property
    def mechanism(self) -> str:
        return self.run.record.planned.mechanism

    def as_json(self) -> dict[str, object]:
        record = self.run.record
        return {"id": record.id, **dict(record.planned), **dict(self.judgement), **asdict(self.metrics)}

    def latency(self, seconds: float | None) -> str:
        bound = "≥ " if self.judgement.verdict == "overloaded" and seconds is not None else ""
        return bound + _figure(seconds, ".2f")


def _figure(value: float | None, spec: str, unit: float = 1) -> str:
    return "-" if value is None else format(value / unit, spec)


Columns = dict[str, Callable[[Result], str]]
LATENCY_COLUMNS: Columns = {
    "Mechanism": lambda result: result.mechanism,
    "Verdict": lambda result: result.judgement.verdict,
    "Queries": lambda result: str(result.metrics.queries),
    "Mean (s)": lambda result: result.latency(result.metrics.latency_mean_s),
    "Median (s)": lambda result: result.latency(result.metrics.latency_median_s),
    "p95 (s)": lambda result: result.latency(result.metrics.latency_p95_s),
    "Lag p99 (ms)": lambda result: _figure(result.metrics.dispatch_lag_p99_ms, ".1f"),
}
RESOURCE_COLUMNS: Columns = {
    "Mechanism": lambda result: result.mechanism,
    "Slots a node": lambda result: str(result.metrics.slots_per_node),
    "Executor heap (MiB)": lambda result: str(result.run.record.layout.executor.heap_mib),
    "GC in tasks (s)": lambda result: _figure(result.metrics.gc_s, ".1f"),
    "Spill (MiB)": lambda result: _figure(result.metrics.spill_bytes, ".0f", MIB),
    "Executors (cores)": lambda result: _figure(result.metrics.executor_cores, ".2f"),
    "Drivers (cores)": lambda result: _figure(result.metrics.harness_cores, ".2f"),
    "Foreign (cores)": lambda result: _figure(result.metrics.foreign_cores, ".2f"),
}


@dataclass(frozen=True)
class Comparison:
    """One workload under each mechanism: valid runs first, by mean latency."""

    workload: str
    apps: int
    results: list[Result]

    @property
    def title(self) -> str:
        return f"{self.workload}, {counted(self.apps, 'app')}"

    @property
    def finding(self) -> str:
        valid = [result for result in self.results if result.judgement.verdict == "valid"]
        overloaded = [result.mechanism for result in self.results if result.judgement.verdict == "overloaded"]
        spoiled = [result.mechanism for result in self.results if result.judgement.verdict == "spoiled"]
        means = [(result.mechanism, f"{result.metrics.latency_mean_s:.2f} s") for result in valid]
        best = [result.metrics.latency_mean_s or 0 for result in valid[:2]]
        if len(means) > 1 and best[1] < best[0] * _TOO_CLOSE:
            each = ", ".join(f"{mean} under {mechanism}" for mechanism, mean in means)
            sentences = [f"{means[0][0]} and {means[1][0]} are too close to tell apart. The mean latency was {each}."]
        elif len(means) > 1:
            others = " and ".join(f"{mean} under {mechanism}" for mechanism, mean in means[1:])
            sentences = [f"{means[0][0]} served it best, with a mean latency of {means[0][1]} against {others}."]
        else:
            sentences = [f"Under {mechanism}, the mean latency was {mean}." for mechanism, mean in means]
        if overloaded:
            sentences.append(f"Overloaded, and so barred from a win: {', '.join(overloaded)}.")
        if spoiled:
            sentences.append(f"Spoiled, and left out: {', '.join(spoiled)}.")
        if valid:
            sentences.append("This is a single repetition, which proves no winner.")
        return " ".join(sentences)


@dataclass(frozen=True)
class Summary:
    record: SweepRecord
    results: list[Result]

    @property
    def comparisons(self) -> list[Comparison]:
        groups: dict[tuple[str, int], list[Result]] = {}
        for result in sorted(self.results, key=_rank):
            planned = result.run.record.planned
            groups.setdefault((planned.workload, planned.apps), []).append(result)
        return [Comparison(workload, apps, results) for (workload, apps), results in sorted(groups.items())]

    @property
    def not_started(self) -> list[PlannedRun]:
        started = {result.run.record.planned for result in self.results}
        return [planned for planned in self.record.runs if planned not in started]

    @property
    def complete(self) -> bool:
        """Whether every planned run has a valid or overloaded attempt."""
        usable = {result.run.record.planned for result in self.results if result.judgement.verdict != "spoiled"}
        return usable >= set(self.record.runs)

    @property
    def notes(self) -> list[str]:
        """What a reader should know before trusting the figures."""
        notes = [note for result in self.results for note in result.run.record.notes]
        notes += [f"{planned.workload} under {planned.mechanism} was never started." for planned in self.not_started]
        notes += [
            f"Under {each.mechanism}, {counted(each.metrics.failed_tasks, 'task')} failed, and retries add to latency."
            for each in self.results
            if each.metrics.failed_tasks and each.judgement.verdict == "valid"
        ]
        drivers = [(each.mechanism, one) for each in self.results if each.run.timing for one in each.run.timing.drivers]
        notes += [
            f"Under {mechanism}, the warm-up ended before its times had settled, so early queries may be slow. "
            "Raise sharebench:warm_up_cap."
            for mechanism, driver in drivers
            if not driver.warm_up.settled
        ]
        probes = [probe for _, driver in drivers for probe in (driver.probe_before, driver.probe_after) if probe]
        if probes and max(probes) > _NOTABLE_SPEED_CHANGE * min(probes):
            notes.append(
                f"The machine's speed varied: a fixed piece of work took {min(probes) * 1e3:.1f} to "
                f"{max(probes) * 1e3:.1f} ms. Differences below that ratio may be the machine's."
            )
        return list(dict.fromkeys(notes))

    def as_json(self) -> dict[str, object]:
        return {
            "seed": self.record.seed,
            "runs": [result.as_json() for result in self.results],
            "findings": [
                {"workload": each.workload, "apps": each.apps, "text": each.finding} for each in self.comparisons
            ],
            "not_started": [dict(planned) for planned in self.not_started],
            "notes": self.notes,
        }


def summarise(folder: SweepFolder) -> Summary:
    record = folder.read_record()
    read_log = cache(read_event_log)  # The runs of a job set share their logs.
    return Summary(record, [_result(load_run(folder, run, read_log)) for run in folder.runs()])


def _result(run: Run) -> Result:
    """The stored verdict stands, unless there is none or the folder has lost rows since."""
    record = run.record
    if record.verdict is None or (record.verdict != "spoiled" and len(run.queries) != record.queries):
        return Result(run, judge(run), measure(run))
    return Result(run, Judgement(verdict=record.verdict, reasons=record.reasons), measure(run))


def _rank(result: Result) -> tuple[int, float]:
    return ("valid", "overloaded", "spoiled").index(result.judgement.verdict), result.metrics.latency_mean_s or 0
