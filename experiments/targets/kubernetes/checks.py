"""What `doctor` looks at for the kubernetes target."""

import re
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from sharebench.components.connection import Connection
from sharebench.components.stacks import PlatformStack
from sharebench.experiments.checks import Check, Finding, check, mechanism_finding
from sharebench.experiments.targets.kubernetes.engine import pulumi_command
from sharebench.experiments.targets.kubernetes.leftovers import KINDS
from sharebench.kube.api import unless
from sharebench.model.errors import InputError, did_you_mean
from sharebench.model.project import Project
from sharebench.model.settings import ProjectSettings
from sharebench.model.words import counted, listed

_OLDEST_KUBERNETES = (1, 29)  # For an Indexed Job whose pods fail one by one.
_DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
_RIGHTS = (
    *((verb, kind) for kind in KINDS for verb in ("create", "get", "list", "watch", "patch", "delete")),
    *(("list", kind) for kind in ("events", "resourcequotas", "replicasets")),
    ("deletecollection", "pods"),
    ("get", "pods/log"),
    ("get", "pods/portforward"),
)


def run_checks(project: Project) -> list[Check]:
    checks = [check("pulumi", lambda: ("ok", f"version {pulumi_command().version}"))]
    try:
        connection = Connection.to(settings := project.platform())
        checks.append(Check("cluster", *_cluster(connection)))
    except InputError as error:
        return [*checks, Check("cluster", "fail", str(error))]
    checks.append(check("permissions", partial(_permissions, connection)))
    looks: dict[str, Callable[[Connection, ProjectSettings], Finding]]
    looks = {"nodes": _nodes, "storage": _storage, "quota": _quota, "platform": partial(_platform, project)}
    checks += [check(name, partial(look, connection, settings)) for name, look in looks.items()]
    return checks + [check(name, partial(_mechanism, project, name)) for name in project.mechanisms()]


def _cluster(connection: Connection) -> Finding:
    version, settings = connection.api.version(), connection.settings
    _ = connection.identifier
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_KUBERNETES:
        return "fail", f"Kubernetes {version} is too old. Use {'.'.join(map(str, _OLDEST_KUBERNETES))} or later."
    return "ok", f"Kubernetes {version}, context {settings.context}, namespace {settings.namespace}"


def _permissions(connection: Connection) -> Finding:
    with ThreadPoolExecutor(8) as pool:
        allowed = list(pool.map(lambda right: connection.api.may(*right), _RIGHTS))
    if lacking := [" ".join(right) for right, may in zip(_RIGHTS, allowed, strict=True) if not may]:
        return "fail", (
            f"you may not {listed(lacking)}. An administrator can allow it:\nkubectl --namespace "
            f"{connection.settings.namespace} create rolebinding sharebench --clusterrole admin --user YOUR_NAME"
        )
    return "ok", "all that is needed in the namespace"


def _nodes(connection: Connection, settings: ProjectSettings) -> Finding:
    capacity = connection.capacity(settings)
    cluster = capacity.cluster(settings.cluster)
    remarks = list(capacity.notes(cluster))
    if capacity.survey.nodes and capacity.aside(cluster) is None:
        remarks.append(
            "Drivers and the platform will share the workers. To keep them apart, lower sharebench:cluster.nodes or "
            "set sharebench:kubernetes.support_node_selector."
        )
    return "warn" if remarks else "ok", "\n".join([str(cluster), *remarks])


def _storage(connection: Connection, _: ProjectSettings) -> Finding:
    wanted = connection.settings.storage_class
    with unless(403):
        classes = {each["metadata"]["name"]: each["metadata"] for each in connection.api.find("storageclasses")}
        hint = did_you_mean(wanted or "", classes) if classes else "The cluster has none: install a provisioner."
        if wanted:
            return ("ok", wanted) if wanted in classes else ("fail", f"there is no storage class '{wanted}'. {hint}")
        for name, metadata in classes.items():
            if metadata.get("annotations", {}).get(_DEFAULT_CLASS) == "true":
                return "ok", f"{name}, the default class"
        return "fail", f"no storage class is the default. Set sharebench:kubernetes.storage_class. {hint}"
    return "warn", f"you may not list storage classes, so {wanted or 'the default one'} is taken on trust."


def _quota(connection: Connection, settings: ProjectSettings) -> Finding:
    rooms = [room.spelled(room.left) for room in connection.capacity(settings).survey.quotas]
    return "ok", f"left: {', '.join(rooms)}" if rooms else "none on CPU, memory or pods"


def _platform(project: Project, connection: Connection, settings: ProjectSettings) -> Finding:
    planned = PlatformStack.resolve(project, settings, connection)
    if not settings.image.ready and not shutil.which("docker"):
        return "fail", "building the image needs Docker. Install it, or set sharebench:image.ready."
    state = "is up" if connection.find_platform() else "is not up yet"
    detail = (
        f"{state}; {counted(len(planned.dataset.tables), 'table')} at scale factor {planned.dataset.scale_factor:g}"
    )
    if not planned.settings.telegraf.host_access:
        return "warn", f"{detail}\nTelegraf gets no access to the host, so foreign load and the network go unmeasured."
    return "ok", detail


def _mechanism(project: Project, name: str) -> Finding:
    settings = project.stack(name).settings
    return mechanism_finding(project, name, Connection.to(settings).capacity(settings))
