"""The default StorageClass. Its volumes are made in advance, and each serves one claim and is never used again."""

from collections.abc import Iterator
from pathlib import Path

from tests.cluster.rig.network import NODES

_CLASS = "standard"
_VOLUMES_PER_NODE = 64


def create_volumes(folder: Path) -> Iterator[dict[str, object]]:
    """Make their folders, and yield the objects that offer them."""
    yield {
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {"name": _CLASS, "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
        "provisioner": "kubernetes.io/no-provisioner",
        "volumeBindingMode": "WaitForFirstConsumer",
    }
    for node in NODES:
        on_node = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}]}
        for number in range(_VOLUMES_PER_NODE):
            (path := folder / f"{node}-{number}").mkdir(mode=0o755, parents=True)
            yield {
                "apiVersion": "v1",
                "kind": "PersistentVolume",
                "metadata": {"name": path.name},
                "spec": {
                    "storageClassName": _CLASS,
                    "capacity": {"storage": "100Gi"},
                    "accessModes": ["ReadWriteOnce"],
                    "persistentVolumeReclaimPolicy": "Retain",
                    "local": {"path": str(path)},
                    "nodeAffinity": {"required": {"nodeSelectorTerms": [on_node]}},
                },
            }
