"""What a run's report should say of the nodes that it was on."""

from collections.abc import Iterator, Sequence

from sharebench.experiments.targets.kubernetes.node_rows import SampledNode
from sharebench.experiments.targets.kubernetes.node_samples import POD_CPU
from sharebench.model.records import Measure, NodeReading, Outcome, RunRecord, Timing
from sharebench.model.words import listed

_NOTABLE_SPEED_RATIO = 1.25
_GUESTS = {"driver": "drivers", "minio": "MinIO", "metastore": "the metastore", "influxdb": "InfluxDB"}


def hardware(nodes: Sequence[NodeReading]) -> dict[str, str | int | bool]:
    return {
        "processor": ", ".join(sorted({node.processor for node in nodes})),
        "cpus": sum(len(node.cpus) for node in nodes),
        "machines": len({node.boot_id for node in nodes}),
        "system": ", ".join(sorted({node.system for node in nodes})),
    }


def unmeasured(nodes: Sequence[SampledNode], host_access: bool) -> tuple[Measure, ...]:
    """A node with no samples at all is a fault, and no excuse."""
    fields: dict[Measure, str] = {"foreign load": POD_CPU, "network": "bytes_recv"}
    return tuple(
        measure
        for measure, field in fields.items()
        if not host_access or any(node.samples and field not in node.samples for node in nodes)
    )


def notes(
    record: RunRecord, timing: Timing, outcome: Outcome | None, missing: Sequence[Measure], host_access: bool
) -> Iterator[str]:
    nodes = timing.nodes_before
    if missing:
        why = "Telegraf does not find them on these nodes" if host_access else "Telegraf has no access to the host"
        caution = " Other pods may have slowed a run that is called valid." if "foreign load" in missing else ""
        yield f"Not measured: {listed(missing)}, since {why}.{caution}"
    if len({node.boot_id for node in nodes}) < len(nodes):
        yield "Some nodes are containers on one machine, so they share its memory, caches and disks."
    if len(processors := sorted({node.processor for node in nodes})) > 1:
        yield f"The workers have unlike processors: {listed(processors)}."
    if len({len(node.cpus) for node in nodes}) > 1:
        yield "The workers have unlike numbers of cores. That favours shared, whose executors can use the extra ones."
    slow, fast = (pick(nodes, key=lambda node: node.probe) for pick in (max, min))
    if slow.probe > _NOTABLE_SPEED_RATIO * fast.probe:
        yield f"The workers differ in speed by over a quarter: {slow.name} is the slowest."
    if not outcome:
        return
    roles = {pod.role for pod in outcome.pods if pod.node in record.workers}
    if guests := [name for role, name in _GUESTS.items() if role in roles]:
        yield f"For want of a spare node, the workers also ran {listed(guests)}."
    since, until = timing.start_epoch, timing.start_epoch + (timing.ended or float("inf"))
    if changed := sorted(
        node for node, times in outcome.node_changes.items() if any(since <= at <= until for at in times)
    ):
        yield f"Nodes came or went during {record.id}: {listed(changed)}."
