"""The sweep loop. It saves the plan, the measurements and the verdict in turn, so a failure never costs the earlier."""

from datetime import UTC, datetime
from typing import Protocol

import msgspec

from sharebench.analysis.run import load_run
from sharebench.analysis.verdict import judge
from sharebench.experiments.job_set_spec import statements_of
from sharebench.experiments.plan import JobSetPlan, Plan, RunPlan
from sharebench.experiments.targets.base import Environment, Platform, Target
from sharebench.model.errors import InputError
from sharebench.model.files import write_text
from sharebench.model.job_set import Failed, Progress, RunSaved
from sharebench.model.records import Judgement, RunRecord, SweepRecord
from sharebench.model.spark_properties import redacted
from sharebench.model.store import SweepFolder
from sharebench.model.workload import write_workload


class Observer(Protocol):
    def preparing(self, doing: str, done: float | None) -> None: ...

    def applying(self, job_set: JobSetPlan) -> None: ...

    def progressed(self, progress: Progress) -> None: ...

    def judged(self, run: RunPlan, judgement: Judgement) -> None: ...


def run_sweep(plan: Plan, target: Target, folder: SweepFolder, observer: Observer) -> None:
    platform = target.prepare(plan, observer.preparing)
    created = datetime.now(UTC).isoformat(timespec="seconds")
    runs = tuple(run.planned for run in plan.runs)
    folder.create(SweepRecord(created=created, seed=plan.seed, target=target.name, runs=runs))
    for job_set in plan.job_sets:
        observer.applying(job_set)
        _run_job_set(job_set, platform, folder, observer)


def _run_job_set(plan: JobSetPlan, platform: Platform, folder: SweepFolder, observer: Observer) -> None:
    unjudged = {run.id: run for run in plan.runs}
    failure = "ShareBench was interrupted"

    def finish(run: RunPlan, cut_short_by: str | None = None) -> None:
        judgement = judge(load_run(folder, folder.run(run.id)), cut_short_by)
        folder.run(run.id).write_verdict(judgement)
        del unjudged[run.id]
        observer.judged(run, judgement)

    records = [_save_plan(run, plan, platform.environment(plan.cluster), folder) for run in plan.runs]
    try:
        with platform.applied(plan, folder) as job_set:
            properties = tuple(map(redacted, job_set.spark_properties))
            for record in records:
                folder.run(record.id).write_record(record.model_copy(update={"spark_properties": properties}))
            for progress in job_set.follow():
                observer.progressed(progress)
                if isinstance(progress, RunSaved):
                    finish(unjudged[progress.run])
                elif isinstance(progress, Failed):
                    failure = progress.reason
    except (InputError, OSError) as error:
        failure = str(error)
        raise
    finally:
        for run in list(unjudged.values()):
            finish(run, failure)


def _save_plan(run: RunPlan, job_set: JobSetPlan, environment: Environment, folder: SweepFolder) -> RunRecord:
    workload = run.source.workload
    settings = job_set.settings.model_dump(mode="json", include={"mechanism", "query_timeout", "warm_up_cap"})
    settings["mechanism"]["spark"] = redacted(job_set.settings.mechanism.spark)
    record = RunRecord(
        id=run.id,
        job_set=job_set.id,
        planned=run.planned,
        queries=len(workload),
        lead_in=workload.header.lead_in,
        time_scale=workload.header.time_scale,
        scale_factor=job_set.scale_factor,
        settings=settings,
        cluster=job_set.cluster,
        layout=job_set.layout,
        versions=environment.versions,
        hardware=environment.hardware,
        notes=job_set.notes + environment.notes,
    )
    files = folder.run(run.id)
    files.write_record(record)
    write_workload(workload, files.workload)
    write_text(files.statements, msgspec.json.format(msgspec.json.encode(statements_of(run.source))).decode())
    return record
