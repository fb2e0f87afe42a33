"""Removing objects of ShareBench's that Pulumi does not know of."""

import time
from collections.abc import Iterable, Sequence

from sharebench.kube import names
from sharebench.kube.api import Api, Json
from sharebench.model.errors import InputError
from sharebench.model.words import listed

JOB_SET_KINDS = ("jobs", "pods", "services", "configmaps", "secrets", "rolebindings", "roles", "serviceaccounts")
KINDS = ("deployments", "daemonsets", *JOB_SET_KINDS, "networkpolicies", "persistentvolumeclaims")
_PATIENCE = 180.0


def remove_unrecorded(api: Api, pending: Iterable[Json], recorded: Iterable[Json]) -> None:
    """What a killed update was creating, so that the next can create it. A volume that is in use is never removed."""
    known = {(each["type"], each.get("id")) for each in recorded if not each.get("pendingReplacement")}
    for operation in pending:
        resource = operation["resource"]
        name = resource.get("inputs", {}).get("metadata", {}).get("name")
        if operation["type"] != "creating" or not name or (resource["type"], f"{api.namespace}/{name}") in known:
            continue
        kind = f"{resource['type'].rpartition(':')[2].lower()}s".replace("policys", "policies")
        if (found := api.get(kind, name)) and names.is_ours(found) and found.get("status", {}).get("phase") != "Bound":
            api.delete(kind, name)


def remove_all(api: Api, stack: str, kinds: Sequence[str]) -> None:
    """Returns once all are gone, executors' pods too."""
    labels = names.of_stack(stack)
    deadline = time.monotonic() + _PATIENCE
    while left := [(kind, item["metadata"]) for kind in kinds for item in api.find(kind, labels)]:
        if time.monotonic() > deadline:
            raise InputError(f"{listed([each['name'] for _, each in left])} will not go. Is their node down?")
        for kind, metadata in left:
            if "deletionTimestamp" not in metadata:
                api.delete(kind, metadata["name"])
        time.sleep(0.2)
