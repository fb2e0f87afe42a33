"""A user's project and namespace on a real cluster, driven through the command line and plain Pulumi."""

import json
import os
import secrets
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ruamel.yaml import YAML

from benchmarks.runs import COMMAND
from sharebench.analysis.summary import summarise
from sharebench.kube import names
from sharebench.kube.api import Api
from sharebench.model.store import SweepFolder
from tests.spark.runs import sleeping, workload

SMALL_DATA = {"scale_factor": 0.1, "tables": ["store_sales", "date_dim", "store"]}
EVERYTHING = "all,configmaps,secrets,serviceaccounts,roles,rolebindings,networkpolicies,persistentvolumeclaims"


@dataclass(frozen=True)
class Access:
    """A cluster of which two or more nodes may be used."""

    kubeconfig: Path
    context: str
    node_selector: str
    images: dict[str, str]  # By component. Those left out are the official ones.
    environment: dict[str, str] = field(default_factory=dict)

    @classmethod
    def to_rig(cls, cluster, environment):
        return cls(
            cluster.kubeconfig, cluster.context, "sharebench.test/pool=workers", vars(cluster.images), environment
        )

    def kubectl(self, *arguments, input=None):
        command = ["kubectl", f"--kubeconfig={self.kubeconfig}", f"--context={self.context}", *arguments]
        done = subprocess.run(command, input=input, capture_output=True, text=True, env=os.environ | self.environment)
        assert done.returncode == 0, done.stderr
        return done.stdout


class Bench:
    def __init__(self, access, home):
        self.access, self.home, self.folder = access, home, home / "project"
        self.namespace = f"sharebench-test-{secrets.token_hex(3)}"
        self.kubeconfig = access.kubeconfig

    def init(self):
        access = self.access
        self.script = self.json(
            *("init", self.folder, "--context", access.context, "--namespace", self.namespace),
            *("--node-selector", access.node_selector, "--image", access.images["spark"]),
        )["script"]
        servers = {name: {"image": image} for name, image in access.images.items() if name != "spark"}
        # So that two platforms leave room for a job set on one-core nodes.
        self.set("platform", **{**servers, "minio": {**servers.get("minio", {}), "cpu": "50m"}})

    def set(self, stack, **config):
        """With no stack, for all of them. None removes a setting."""
        path = self.folder / (f"stacks/Pulumi.{stack}.yaml" if stack else "Pulumi.yaml")
        document = YAML().load(path) if path.exists() else {"config": {}}
        for name, value in config.items():
            document["config"].pop(f"sharebench:{name}", None)
            if value is not None:
                document["config"][f"sharebench:{name}"] = value if stack else {"value": value}
        YAML().dump(document, path)

    def mechanism(self, stack, layout, rows=((0, 0, "nap"), (1, 0, "nap")), *, spark=None, queries=None, **config):
        """A stack with a workload of its own, which by default takes no time and needs no warm-up."""
        file = workload(self.folder, rows, stack, **{"nap": sleeping(1), **(queries or {})})
        mechanism = {"layout": layout, "idle_timeout": "2s", "spark": spark or {}}
        self.set(stack, **{"mechanism": mechanism, "workloads": [file.name], "warm_up_cap": "1s", **config})

    @property
    def environment(self):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PULUMI_")}
        own = {"KUBECONFIG": str(self.kubeconfig), "XDG_STATE_HOME": str(self.home / "state")}
        return inherited | self.access.environment | own

    def start(self, *arguments):
        return self._start([*COMMAND, *map(str, arguments)])

    def start_pulumi(self, *arguments):
        return self._start(["sh", "-c", '. "$0" && exec pulumi --non-interactive "$@"', self.script, *arguments])

    def cli(self, *arguments, code=0, seconds=600):
        return finished(self.start(*arguments), code, seconds)

    def json(self, *arguments, code=0):
        return json.loads(self.cli(*arguments, "--json", code=code).stdout)

    def pulumi(self, *arguments, code=0, seconds=600):
        return finished(self.start_pulumi(*arguments), code, seconds)

    def pulumi_up(self, stack, *options, **keywords):
        return self.pulumi("up", "--yes", "--skip-preview", "-s", stack, *options, **keywords)

    def kubectl(self, *arguments, input=None):
        return self.access.kubectl(f"--namespace={self.namespace}", *arguments, input=input)

    def objects(self, kinds=EVERYTHING, **labels):
        selector = names.selector({f"sharebench/{name}": value for name, value in labels.items()})
        return json.loads(self.kubectl("get", kinds, "--selector", selector, "--output=json"))["items"]

    def leftovers(self):
        """Of any making, but for what Kubernetes puts in every namespace."""
        found = self.kubectl("get", EVERYTHING, "--output=name").split()
        return sorted(set(found) - {"configmap/kube-root-ca.crt", "serviceaccount/default"})

    def api(self):
        return Api.of_context(self.access.context, self.namespace, str(self.access.kubeconfig))

    def wait_for_progress(self, stack, kind):
        api = self.api()
        self.kubectl("wait", "--for=create", f"job/sharebench-{stack}-coordinator", "--timeout=300s")
        self.kubectl("wait", "--for=jsonpath={.status.ready}=1", f"job/sharebench-{stack}-coordinator", "--timeout=90s")
        (pod,) = self.objects("pods", stack=stack, role="coordinator")
        log = self._start(
            ["kubectl", f"--context={self.access.context}", f"-n{api.namespace}", "logs", "-f", name_of(pod)]
        )
        with log:
            found = next((line for line in log.stdout if f'"type":"{kind}"' in line), None)
            log.kill()
        assert found, api.log(name_of(pod), "coordinator", 50)

    @contextmanager
    def seeing_pods(self, stack):
        """Yields every pod that the stack comes to have, by name, as last seen while it ran."""
        seen = {}
        selector = f"--selector={names.STACK}={stack}"
        command = ["kubectl", f"--context={self.access.context}", f"-n{self.namespace}", "get", "pods", selector]
        with self._start([*command, "--watch", "--output=jsonpath={@}{'\\n'}"]) as watch:

            def read():
                for pod in map(json.loads, watch.stdout):
                    if pod["status"]["phase"] == "Running":
                        seen[name_of(pod)] = pod

            (reader := threading.Thread(target=read)).start()
            try:
                yield seen
            finally:
                watch.kill()
                reader.join()

    def _start(self, command):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        folder = self.folder if self.folder.exists() else self.home
        return subprocess.Popen(command, cwd=folder, env=self.environment, text=True, start_new_session=True, **pipes)


def finished(process, code=0, seconds=600):
    try:
        stdout, stderr = process.communicate(timeout=seconds)
    finally:
        process.kill()
    assert process.returncode != 0 if code is None else process.returncode == code, f"{stdout[-3000:]}\n{stderr}"
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def name_of(item):
    return item["metadata"]["name"]


def results_in(folder):
    return {result.mechanism: result for result in summarise(SweepFolder(folder)).results}


@contextmanager
def new_bench(access, home, *, as_user=None, **namespace_labels):
    """`as_user` gives the kubeconfig with which ShareBench is to act in a namespace."""
    bench = Bench(access, home)
    access.kubectl("create", "namespace", bench.namespace)
    try:
        for label, value in namespace_labels.items():
            access.kubectl("label", "namespace", bench.namespace, f"{label}={value}")
        bench.kubectl("wait", "--for=create", "serviceaccount/default")
        bench.kubeconfig = as_user(bench.namespace) if as_user else access.kubeconfig
        bench.init()
        bench.set(None, dataset=SMALL_DATA, cluster={"nodes": 2, "heap_per_node": "1g", "driver_heap": "512m"})
        yield bench
    finally:
        access.kubectl("delete", "namespace", bench.namespace, "--timeout=180s")
