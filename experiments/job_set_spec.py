"""From a planned job set to what its coordinator needs."""

from sharebench.experiments.plan import JobSetPlan, NamedWorkload
from sharebench.model.job_set import AppSpec, Arrival, JobSetSpec, RunSpec, Share, Statement, Table
from sharebench.model.layout import Layout


def statements_of(source: NamedWorkload) -> list[Statement]:
    return [Statement(each.query, each.range, source.queries[each].sql) for each in source.workload.variants]


def job_set_spec(plan: JobSetPlan, tables: list[Table], spark_properties: list[dict[str, str]]) -> JobSetSpec:
    numbers: dict[Statement, int] = {}
    runs = []
    # A pass holds each of an app's queries once, as the variant that it submits first.
    warm_ups: list[dict[str, int]] = [{} for _ in spark_properties]
    for run in plan.runs:
        workload = run.source.workload
        statements = statements_of(run.source)
        positions = [numbers.setdefault(statement, len(numbers)) for statement in statements]
        arrivals: list[list[Arrival]] = [[] for _ in spark_properties]
        columns = zip(workload.app.tolist(), workload.start_ms.tolist(), workload.variant.tolist(), strict=True)
        for query_id, (app, start_ms, variant) in enumerate(columns):
            arrivals[app].append(Arrival(query_id, start_ms / 1000, positions[variant]))
            warm_ups[app].setdefault(statements[variant].query, positions[variant])
        runs.append(RunSpec(run.id, arrivals))
    return JobSetSpec(
        id=plan.id,
        apps=[AppSpec(each, list(warm_up.values())) for each, warm_up in zip(spark_properties, warm_ups, strict=True)],
        registration_order=list(plan.registration_order),
        tables=tables,
        statements=list(numbers),
        runs=runs,
        idle_executors=plan.layout.min_executors,
        idle_timeout=plan.settings.mechanism.idle_timeout,
        warm_up_share=_warm_up_share(plan.layout),
        warm_up_cap=plan.settings.warm_up_cap,
        query_timeout=plan.settings.query_timeout,
    )


def _warm_up_share(layout: Layout) -> Share | None:
    if layout.kind != "elastic":
        return None
    executors = min(layout.allocation_batch, layout.max_executors)
    return Share(apps=layout.peak_executors // executors, executors=executors)
