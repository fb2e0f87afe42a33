"""Declares components under Pulumi's mocks, and returns what the engine would have been sent."""

import asyncio
import base64
import contextvars
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pulumi
from google.protobuf.json_format import MessageToDict
from pulumi.runtime.mocks import MockMonitor
from pulumi.runtime.stack import wait_for_rpcs

from sharebench.components.capacity import KubernetesCapacity
from sharebench.components.dataset import DatasetArgs
from sharebench.components.job_set import JobSetArgs, SparkJobSet
from sharebench.components.platform import Platform
from sharebench.components.site import Site
from sharebench.kube import bundle
from sharebench.kube.survey import survey
from sharebench.model.platform import MetricsStore, ObjectStore, Place, PlatformRecord
from sharebench.model.project import SHIPPED, Project
from sharebench.model.settings import ProjectSettings
from sharebench.planning.planner import Request, make_plan
from sharebench.planning.records import Environment
from tests.kube import fakes

KUBERNETES = {"context": "lab", "namespace": fakes.NAMESPACE, "node_selector": fakes.POOL}
IMAGE = "registry.test/spark:1"
JOB_SET = "sharebench-mine"
PLATFORM = PlatformRecord(
    image=IMAGE,
    object_store=ObjectStore(
        data=Place(endpoint="http://minio.test", region="here", bucket="data", prefix="p"),
        results=Place(endpoint="http://minio.test", region="here", bucket="results", prefix="p"),
        read_data_secret="read-data",
        write_data_secret="write-data",
        results_secret="results",
    ),
    metastore_uri="thrift://metastore.test:9083",
    database="tpcds",
    scale_factor=1.0,
    tables=(),
    metrics=MetricsStore(url="http://influx.test", organisation="o", bucket="b", write_secret="w", read_secret="r"),
    host_access=True,
    versions={},
)
_STACKS = {"partitioned": "static", "elastic": "dynamic", "colocated": "shared"}
_SECRET_MARK = "4dabf18193072939515e22adb298388d"  # Pulumi's, on the wire.


@dataclass(frozen=True)
class Resource:
    type: str
    name: str
    inputs: dict
    public: dict  # The inputs as a state file or a preview shows them, with None for each Pulumi secret.
    depends_on: frozenset  # Of keys.
    provider: str
    protect: bool
    ignore_changes: tuple

    @property
    def kind(self):
        return self.type.rpartition(":")[2]

    @property
    def key(self):
        return self.kind, self.name


class Resources(dict):
    """By kind and name."""

    def of(self, kind):
        return {each.name: each for each in self.values() if each.kind == kind}

    @property
    def pods(self):
        """The pod templates, by their owners' keys."""
        specs = {key: each.inputs.get("spec", {}) for key, each in self.items()}
        return {key: spec["template"] for key, spec in specs.items() if "template" in spec}

    def awaited_by(self, key):
        """At any depth."""
        found = set(direct := self[key].depends_on)
        return found.union(*map(self.awaited_by, direct))

    def changed_in(self, other):
        """As a preview would find them."""

        def compared(resource):
            return resource and {key: v for key, v in resource.inputs.items() if key not in resource.ignore_changes}

        return {key for key in self.keys() | other.keys() if compared(self.get(key)) != compared(other.get(key))}


class _Mocks(pulumi.runtime.Mocks):
    def new_resource(self, args):
        return args.name, {}

    def call(self, args):
        raise AssertionError(f"no component should call {args.token}")


class _Monitor(MockMonitor):
    """The mocks themselves are not told a resource's options."""

    def __init__(self, mocks):
        super().__init__(mocks)
        self.requests = []

    def RegisterResource(self, request):
        self.requests.append(request)
        return super().RegisterResource(request)


def declared(program):
    """The resources that `program`, a function without arguments, declares. Components are left out."""
    monitor = _Monitor(mocks := _Mocks())

    async def run():
        pulumi.runtime.set_mocks(mocks, project="sharebench", stack="mine", preview=False, monitor=monitor)
        try:
            program()
        finally:
            await wait_for_rpcs()

    contextvars.Context().run(asyncio.run, run())  # Pulumi keeps its settings in context variables.
    made = [_resource(request) for request in monitor.requests if request.custom]
    resources = Resources(sorted((each.key, each) for each in made))
    assert len(resources) == len(made), "two resources have the same name"
    return resources


def _resource(request):
    sent, urns = MessageToDict(request.object), (urn.split("::") for urn in request.dependencies)
    return Resource(
        type=request.type,
        name=request.name,
        inputs=_plain(sent, reveal=True),
        public=_plain(sent, reveal=False),
        depends_on=frozenset((kind.rpartition(":")[2], name) for *_, kind, name in urns),
        provider=request.provider,
        protect=request.protect,
        ignore_changes=tuple(request.ignoreChanges),
    )


def _plain(value, reveal):
    if isinstance(value, dict) and _SECRET_MARK in value:
        return _plain(value["value"], reveal) if reveal else None
    if isinstance(value, dict):
        return {key: _plain(each, reveal) for key, each in value.items()}
    return [_plain(each, reveal) for each in value] if isinstance(value, list) else value


def platform(scale_factor=1.0, **config):
    """A program. `config` is that of Pulumi.yaml."""
    settings = ProjectSettings.model_validate({"kubernetes": KUBERNETES, "image": {"ready": IMAGE}} | config)
    dataset = DatasetArgs(scale_factor, settings.dataset.tables, pods=2)
    return lambda: Platform(settings, dataset, Site(settings.kubernetes, settings.pods))


def capacity_of(api, **config):
    settings = ProjectSettings.model_validate({"kubernetes": KUBERNETES} | config)
    found = survey(api, settings.kubernetes, settings.pods.tolerations)
    return KubernetesCapacity(found, settings.kubernetes, settings.dataset.tables)


def planned(api, layout_kind, apps=2, workload=None, spark=None, **config):
    """A job set's plan, which has passed every check, and the capacity. By default each app has one query."""
    capacity = capacity_of(api, **config)
    resolved = {"kubernetes": KUBERNETES, "mechanism": {"layout": layout_kind, "spark": spark or {}}, **config}
    project = Project(SHIPPED / "Pulumi.yaml", SHIPPED / "stacks", {}, resolved)
    with tempfile.TemporaryDirectory() as scratch:
        rows = workload or [f"{app},0,q3" for app in range(apps)]
        (file := Path(scratch, "w.csv")).write_text("\n".join(["app,start,query", *rows, ""]))
        (plan,) = make_plan(project, Request([_STACKS[layout_kind]], [str(file)], seed=0), capacity).job_sets
    return plan, capacity


def job_set(api, layout_kind, record=PLATFORM, wait=True, existing=None, **planning):
    """A program. The planning is done by the time it is returned."""
    plan, capacity = planned(api, layout_kind, **planning)
    placement = capacity.placement(plan)
    args = JobSetArgs(plan, 0, record, placement, Environment({}, {}, (), placement.workers), wait, existing)
    return lambda: SparkJobSet(JOB_SET, args, Site(capacity.settings, plan.settings.pods))


def large_job_set(layout_kind, nodes, apps):
    """A program for `declared`, on workers of 32 cores and 128 GiB."""
    return job_set(fakes.FakeApi(nodes=fakes.nodes(nodes, cores=32, gib=128)), layout_kind, apps=apps)


def unpacked(resources, folder):
    """Mounts the Secrets that the coordinator's pod names, and unpacks them into `folder` as it does."""
    (volume,) = resources.pods["Job", f"{JOB_SET}-coordinator"]["spec"]["volumes"]
    with tempfile.TemporaryDirectory() as mounted:
        for source in volume["projected"]["sources"]:
            for name, data in resources["Secret", source["secret"]["name"]].inputs["data"].items():
                Path(mounted, name).write_bytes(base64.b64decode(data))
        bundle.unpack(Path(mounted), folder)
    return folder
