"""What a cluster has, and has free, as far as the user may see."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sharebench.kube import names
from sharebench.kube.api import Api, Json, unless
from sharebench.kube.demand import NOTHING, Demand, mebibytes, millicores, total_of
from sharebench.model.platform_settings import KubernetesSettings, Toleration

UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"
NOT_READY = "is not ready"
_UNSEEN = Demand(300, 512, pods=0)  # A guess at a node's own services, for a user who may not list their pods.
_QUOTA_KEYS = {
    "cpu": ("cpu", "requests.cpu"),
    "memory": ("memory", "requests.memory"),
    "cpu_limit": ("limits.cpu",),
    "memory_limit": ("limits.memory",),
    "pods": ("pods", "count/pods"),
}


@dataclass(frozen=True)
class Node:
    name: str
    cores: int
    architecture: str
    kind: str  # What must be the same for two nodes to be alike.
    room: Demand  # Less what the node's own services take. It is steady, so executors are sized by it.
    free: Demand  # Less every pod but the job sets'.


@dataclass(frozen=True)
class QuotaRoom:
    quota: str
    key: str
    amount: str  # A field of Demand.
    left: int

    def spelled(self, count: int) -> str:
        unit = "m" if "cpu" in self.amount else "Mi" if "memory" in self.amount else ""
        return f"{self.key}={count}{unit}"


@dataclass(frozen=True)
class Survey:
    """`nodes` is None for a user who may not list them. `agent_nodes` then tells their names."""

    version: str
    nodes: Sequence[Node] | None
    support_nodes: Sequence[Node] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)  # Selected nodes that cannot be used, and why.
    sees_all_pods: bool = True
    agent_nodes: Sequence[str] = ()
    quotas: Sequence[QuotaRoom] = ()


def survey(api: Api, settings: KubernetesSettings, tolerations: Sequence[Toleration]) -> Survey:
    pods, sees_all_pods = api.find("pods", fields=UNFINISHED), False
    ours = [pod for pod in pods if names.is_ours(pod)]
    with unless(403):
        pods, sees_all_pods = api.find("pods", fields=UNFINISHED, everywhere=True), True
    # Only one job set runs at a time, so any that is there is the one being planned.
    of_job_sets = {pod["metadata"]["uid"]: pod for pod in ours if names.label(pod, names.JOB_SET)}
    by_node = defaultdict(list)
    for pod in pods:
        if pod["metadata"]["uid"] not in of_job_sets:
            by_node[pod["spec"].get("nodeName")].append(pod)
    left_out = {}

    def usable(labels: Mapping[str, str]) -> list[Node]:
        selected = sorted(api.find("nodes", names.as_selector(labels)), key=lambda node: node["metadata"]["name"])
        left_out.update({node["metadata"]["name"]: why for node in selected if (why := _unusable(node, tolerations))})
        kept = (node for node in selected if node["metadata"]["name"] not in left_out)
        return [_node(node, by_node[node["metadata"]["name"]], NOTHING if sees_all_pods else _UNSEEN) for node in kept]

    nodes, support = None, []
    with unless(403):
        nodes = usable(settings.node_selector)
        support = usable(settings.support_node_selector) if settings.support_node_selector is not None else []
    agents = (pod for pod in ours if names.label(pod, names.ROLE) == "agent" and is_ready(pod))
    return Survey(
        version=api.version(),
        nodes=nodes,
        support_nodes=support,
        left_out=left_out,
        sees_all_pods=sees_all_pods,
        agent_nodes=sorted({pod["spec"]["nodeName"] for pod in agents}),
        quotas=_quota_room(api, given_back=total_of(of_job_sets.values())),
    )


def is_ready(item: Json) -> bool:
    """Of a pod or a node."""
    return condition(item, "Ready").get("status") == "True" and "deletionTimestamp" not in item["metadata"]


def condition(item: Json, kind: str) -> Json:
    return next((each for each in item.get("status", {}).get("conditions") or () if each["type"] == kind), {})


def _unusable(node: Json, tolerations: Sequence[Toleration]) -> str | None:
    if not is_ready(node):
        return NOT_READY
    if node["spec"].get("unschedulable"):
        return "is cordoned"
    for taint in node["spec"].get("taints", ()):
        if taint["effect"] != "PreferNoSchedule" and not any(_tolerates(each, taint) for each in tolerations):
            return f"has the taint {taint['key']}, which sharebench:pods.tolerations does not list"
    return None


def _tolerates(toleration: Toleration, taint: Json) -> bool:
    return (
        toleration.effect in (None, taint["effect"])
        and toleration.key in (None, taint["key"])
        and (toleration.operator == "Exists" or (toleration.value or "") == taint.get("value", ""))
    )


def _node(node: Json, pods: Sequence[Json], unseen: Demand) -> Node:
    capacity, allocatable, info = (node["status"][part] for part in ("capacity", "allocatable", "nodeInfo"))
    whole = Demand(millicores(allocatable["cpu"]), mebibytes(allocatable["memory"]), pods=int(allocatable["pods"]))
    cores = max(1, millicores(capacity["cpu"]) // 1000)
    traits = [f"{cores} CPU", f"{round(mebibytes(capacity['memory']) / 1024)} GiB", info["architecture"]]
    return Node(
        name=node["metadata"]["name"],
        cores=cores,
        architecture=info["architecture"],
        kind=", ".join(filter(None, [*traits, names.label(node, "node.kubernetes.io/instance-type")])),
        room=whole - unseen - total_of(pod for pod in pods if _serves_the_node(pod) and not names.is_ours(pod)),
        free=whole - total_of(pods),
    )


def _serves_the_node(pod: Json) -> bool:
    owners = {owner["kind"] for owner in pod["metadata"].get("ownerReferences", ())}
    return pod["metadata"]["namespace"] == "kube-system" or bool(owners & {"DaemonSet", "Node"})


def _quota_room(api: Api, given_back: Demand) -> list[QuotaRoom]:
    """A quota with scopes may not count ShareBench's pods, so it is left to the API server."""
    rooms = []
    for quota in api.find("resourcequotas"):
        if quota["spec"].get("scopes") or quota["spec"].get("scopeSelector"):
            continue
        hard, used = quota["spec"].get("hard", {}), quota.get("status", {}).get("used", {})
        for amount, keys in _QUOTA_KEYS.items():
            parse = millicores if "cpu" in amount else mebibytes if "memory" in amount else _count
            for key in filter(hard.__contains__, keys):
                left = parse(hard[key]) - parse(used.get(key, "0")) + getattr(given_back, amount)
                rooms.append(QuotaRoom(quota["metadata"]["name"], key, amount, left))
    return rooms


def _count(quantity: str) -> int:
    return millicores(quantity) // 1000
