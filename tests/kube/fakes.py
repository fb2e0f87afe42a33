"""A cluster in memory, and the objects to put in it."""

import queue

from sharebench.kube import names
from sharebench.kube.api import ApiError

NAMESPACE = "bench"
POOL = {"pool": "bench"}
READY = {"conditions": [{"type": "Ready", "status": "True"}]}


class FakeApi:
    """`cluster_wide` is whether its user may look beyond the namespace."""

    def __init__(self, cluster_wide=True, logs=None, **objects):
        self.cluster_wide, self.logs, self.objects = cluster_wide, logs or {}, objects
        self.changes = queue.Queue()

    def version(self):
        return "v1.34.0"

    def find(self, kind, labels="", fields="", everywhere=False):
        if (everywhere or kind == "nodes") and not self.cluster_wide:
            raise ApiError(403, f"{kind} is forbidden")
        wanted = dict(pair.split("=") for pair in labels.split(",") if pair)
        return [
            item
            for item in self.objects.get(kind, ())
            if (everywhere or item["metadata"].get("namespace", NAMESPACE) == NAMESPACE)
            and wanted.items() <= item["metadata"].get("labels", {}).items()
            and all(_holds(item, term) for term in fields.split(",") if term)
        ]

    def watch(self, kind, labels):
        while True:
            yield self.changes.get()
            self.changes.task_done()

    def log(self, pod, container, lines):
        return "\n".join(self.logs[pod].splitlines()[-lines:])


def _holds(item, term):
    path, value = term.split("=")
    for key in path.removesuffix("!").split("."):
        item = item[key]
    return (item == value) != path.endswith("!")


def node(name, cores=4, gib=16, labels=POOL, ready=True, architecture="amd64", most_pods=110, **spec):
    size = {"cpu": str(cores), "memory": f"{gib}Gi", "pods": str(most_pods)}
    status = {"capacity": size, "allocatable": size, "nodeInfo": {"architecture": architecture}}
    return {"metadata": {"name": name, "labels": labels}, "spec": spec, "status": status | (READY if ready else {})}


def nodes(count, **size):
    return [node(f"n{number:03}", **size) for number in range(count)]


def pod(name, on=None, cpu="0", memory="0", namespace=NAMESPACE, role=None, labels=None, **status):
    """With a `role`, it is one of ShareBench's."""
    ours = {**names.PART_OF, names.ROLE: role} if role else {}
    containers = [{"resources": {"requests": {"cpu": cpu, "memory": memory}}}]
    return {
        "metadata": {"name": name, "uid": f"uid-{name}", "namespace": namespace, "labels": ours | (labels or {})},
        "spec": {"containers": containers, "restartPolicy": "Never", **({"nodeName": on} if on else {})},
        "status": {"phase": "Running", **status},
    }


def quota(hard, used=None, **spec):
    return {"metadata": {"name": "team"}, "spec": {"hard": hard, **spec}, "status": {"used": used or {}}}
