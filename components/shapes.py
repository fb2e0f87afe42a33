"""The kinds of workload that the platform's components are made of."""

from collections.abc import Sequence
from dataclasses import dataclass

import pulumi
from pulumi_kubernetes.apps.v1 import DaemonSet, Deployment
from pulumi_kubernetes.batch.v1 import Job
from pulumi_kubernetes.core.v1 import PersistentVolumeClaim, Service

from sharebench.components.site import NO_WAIT, Site
from sharebench.kube import names
from sharebench.kube.api import Json

VOLUME_PATH = "/volume"
_PULL_PATIENCE = {"pulumi.com/timeoutSeconds": "1200"}


@dataclass(frozen=True)
class Server:
    claim: PersistentVolumeClaim
    deployment: Deployment
    service: Service

    @property
    def resources(self) -> list[pulumi.Resource]:
        return [self.deployment, self.service]


def service(site: Site, parent: pulumi.Resource, name: str, port: int, labels: dict[str, str]) -> Service:
    spec = {"type": "ClusterIP", "selector": labels, "ports": [{"port": port, "targetPort": port}]}
    # Pulumi would wait ten seconds for its endpoints to settle.
    return site.declare(Service, parent, name, {"spec": spec}, annotations=NO_WAIT)


def server(
    site: Site,
    parent: pulumi.Resource,
    name: str,
    role: names.Role,
    container: Json,
    *,
    port: int,
    health_path: str | None,
    volume_mib: int,
    holds_results: bool,
    pod_spec: Json | None = None,
    depends_on: Sequence[pulumi.Resource] = (),
) -> Server:
    """One pod with a volume at VOLUME_PATH. Pulumi refuses to delete or replace a volume that `holds_results`."""
    wanted = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": f"{volume_mib}Mi"}}}
    if site.settings.storage_class:
        wanted["storageClassName"] = site.settings.storage_class
    # Most storage classes bind a claim only once a pod uses it.
    claim = site.declare(
        PersistentVolumeClaim, parent, name, {"spec": wanted}, role=role, annotations=NO_WAIT, protect=holds_results
    )
    check = {"httpGet": {"port": port, "path": health_path}} if health_path else {"tcpSocket": {"port": port}}
    container = {
        **container,
        "volumeMounts": [{"name": "volume", "mountPath": VOLUME_PATH}],
        "startupProbe": {**check, "periodSeconds": 1, "failureThreshold": 600},
    }
    volumes = [{"name": "volume", "persistentVolumeClaim": {"claimName": name}}]
    labels = site.labels(role, {names.SERVER: name})
    spec = {
        "replicas": 1,
        "strategy": {"type": "Recreate"},  # Two pods must never share the volume.
        "selector": {"matchLabels": labels},
        "template": site.pod(labels, container, {**site.aside, "volumes": volumes, **(pod_spec or {})}),
    }
    deployment = site.declare(
        Deployment, parent, name, {"spec": spec}, role=role, annotations=_PULL_PATIENCE, depends_on=[claim, *depends_on]
    )
    return Server(claim, deployment, service(site, parent, name, port, labels))


def on_every_node(
    site: Site, parent: pulumi.Resource, name: str, template: Json, depends_on: Sequence[pulumi.Resource]
) -> DaemonSet:
    labels = {key: template["metadata"]["labels"][key] for key in (*names.PART_OF, names.STACK, names.ROLE)}
    spec = {
        "selector": {"matchLabels": labels},
        "updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": "100%"}},
        "template": template,
    }
    waiting = NO_WAIT if site.nodes_are_down else _PULL_PATIENCE
    return site.declare(DaemonSet, parent, name, {"spec": spec}, annotations=waiting, depends_on=list(depends_on))


def repeatable_job(
    site: Site,
    parent: pulumi.Resource,
    name: str,
    role: names.Role,
    container: Json,
    pod_spec: Json,
    *,
    depends_on: Sequence[pulumi.Resource],
    pods: int = 1,
    seconds: int = 1200,
) -> Job:
    """A Job that does no harm when it runs again, so the next `pulumi up` retries it if it has failed."""
    spec = {
        "completionMode": "Indexed",
        "completions": pods,
        "parallelism": pods,
        "backoffLimit": 0,
        "activeDeadlineSeconds": seconds,
        "template": site.pod(
            site.labels(role), container, {"restartPolicy": "Never", "terminationGracePeriodSeconds": 1, **pod_spec}
        ),
    }
    annotations = {"pulumi.com/replaceUnready": "true", "pulumi.com/timeoutSeconds": str(seconds + 60)}
    return site.declare(
        Job, parent, name, {"spec": spec}, role=role, annotations=annotations, depends_on=list(depends_on)
    )
