"""What must hold of every pod."""

OVERRIDES = {
    "labels": {"team": "data", "sharebench/role": "impostor"},
    "annotations": {"example.com/cost": "research"},
    "tolerations": [{"key": "dedicated", "operator": "Exists"}],
    "pull_secrets": ["pull"],
    "priority_class": "low",
    "scheduler_name": "volcano",
    "user": 4242,
}
_RESTRICTED_VOLUMES = {"configMap", "downwardAPI", "emptyDir", "persistentVolumeClaim", "projected", "secret"}


def beyond_restricted(pod):
    """The rules of Pod Security `restricted` that a pod breaks."""
    spec, broken = pod["spec"], set()
    broken |= {name for name in ("hostNetwork", "hostPID", "hostIPC") if spec.get(name)}
    broken |= {kind for volume in spec.get("volumes", ()) for kind in volume} - _RESTRICTED_VOLUMES - {"name"}
    for container in (*spec["containers"], *spec.get("initContainers", ())):
        context = spec.get("securityContext", {}) | container.get("securityContext", {})
        rules = {
            "runAsNonRoot": context.get("runAsNonRoot") is True and context.get("runAsUser", 0) > 0,
            "privileged": not context.get("privileged"),
            "allowPrivilegeEscalation": context.get("allowPrivilegeEscalation") is False,
            "capabilities": context.get("capabilities") == {"drop": ["ALL"]},
            "seccompProfile": context.get("seccompProfile") == {"type": "RuntimeDefault"},
            "hostPort": not any("hostPort" in port for port in container.get("ports", ())),
        }
        broken |= {name for name, holds in rules.items() if not holds}
    return broken


def assert_overridden(pod):
    metadata, spec = pod["metadata"], pod["spec"]
    assert (metadata["labels"]["team"], metadata["annotations"]["example.com/cost"]) == ("data", "research")
    assert metadata["labels"]["sharebench/role"] != "impostor"
    assert spec["tolerations"] in (OVERRIDES["tolerations"], [{"operator": "Exists"}])
    assert spec["imagePullSecrets"] == [{"name": "pull"}]
    assert (spec["priorityClassName"], spec["schedulerName"]) == ("low", "volcano")
    assert spec["securityContext"]["runAsUser"] == 4242


def container_of(pod):
    (container,) = pod["spec"]["containers"]
    return container


def variables_of(pod):
    return {each["name"]: each.get("value", each.get("valueFrom")) for each in container_of(pod).get("env", ())}


def secrets_read_by(pod):
    sources = (each for each in variables_of(pod).values() if isinstance(each, dict))
    return {each["secretKeyRef"]["name"] for each in sources if "secretKeyRef" in each}


def allowed_nodes(pod):
    terms = pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    fields = [field for term in terms["nodeSelectorTerms"] for field in term["matchFields"]]
    # The API server refuses a field selector with several values.
    assert {(each["key"], each["operator"], len(each["values"])) for each in fields} == {("metadata.name", "In", 1)}
    return [each["values"][0] for each in fields]


def repels(pod, other):
    """Whether the scheduler keeps `pod` off a node that holds `other`."""
    terms = pod["spec"]["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    return any(
        term["topologyKey"] == "kubernetes.io/hostname"
        and term["labelSelector"]["matchLabels"].items() <= other["metadata"]["labels"].items()
        for term in terms
    )
