"""A running cluster, as tests see it."""

import json
import os
import platform
import shutil
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import astuple
from pathlib import Path

from tests.cluster.rig import cgroups
from tests.cluster.rig.commands import RigError, run, succeeds, wait_until
from tests.cluster.rig.credentials import CONTEXT, Credentials
from tests.cluster.rig.enclosure import Enclosure, enclosure
from tests.cluster.rig.images import Images, current_images, kept, sandbox_image
from tests.cluster.rig.network import NODES
from tests.cluster.rig.programs import conda_prefix
from tests.cluster.rig.storage import create_volumes


def unavailable() -> str | None:
    """Why the rig cannot run on this machine."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        return "the test cluster needs Linux on x86-64"
    if os.geteuid() != 0:
        return "the test cluster needs root"
    if "cpuset" not in cgroups.own_groups():
        return "the test cluster needs cgroup v1"
    if len(os.sched_getaffinity(0)) < len(NODES):
        return f"the test cluster needs {len(NODES)} cores"
    if missing := [each for each in ("apt-get", "go", "cargo", "cc", "unshare", "nsenter") if not shutil.which(each)]:
        return f"the test cluster needs {', '.join(missing)}"
    if not succeeds("unshare", "--mount", "--pid", "--net", "--cgroup", "--fork", "true"):
        return "the test cluster needs the right to make namespaces"
    return None


class Cluster:
    context = CONTEXT
    nodes = NODES

    def __init__(self, inside: Enclosure, port: int, images: Images) -> None:
        self.images = images
        self.folder = inside.folder  # The daemons' logs are here.
        self._inside = inside
        self._server = f"https://127.0.0.1:{port}"
        self._credentials = Credentials(self.folder)
        self.kubeconfig = self._write_kubeconfig("kubeconfig", self._credentials.create())

    def kubectl(self, *arguments: str, input: str | None = None) -> str:
        return run(*self._kubectl_command(self.kubeconfig), *arguments, input=input)

    def namespace_user(self, namespace: str) -> Path:
        """The kubeconfig of a user who is `admin` in `namespace` and nothing else. A missing namespace is made."""
        user = {"kind": "ServiceAccount", "name": f"admin-of-{namespace}", "namespace": "kube-system"}
        if not self.kubectl("get", "namespace", namespace, "--ignore-not-found"):
            self.kubectl("create", "namespace", namespace)
        account = {
            "apiVersion": "v1",
            "kind": user["kind"],
            "metadata": {"name": user["name"], "namespace": "kube-system"},
        }
        binding = {
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "RoleBinding",
            "metadata": {"name": user["name"], "namespace": namespace},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "admin"},
            "subjects": [user],
        }
        self._submit("apply", [account, binding])
        token = self.kubectl("create", "token", user["name"], "--namespace=kube-system", "--duration=240h").strip()
        kubeconfig = self._write_kubeconfig(f"{user['name']}.kubeconfig", token)
        question = (*self._kubectl_command(kubeconfig), "auth", "can-i", "create", "pods", f"--namespace={namespace}")
        wait_until(lambda: succeeds(*question), "the user's rights")
        return kubeconfig

    def pull_images(self) -> None:
        """Onto every node that runs."""
        self._inside.request("pull", astuple(self.images))

    def stop_node(self, name: str) -> None:
        """Its processes are gone on return. As in life, Kubernetes takes about 50 s to find it not ready."""
        self._inside.request("stop_node", name)

    def start_node(self, name: str) -> None:
        self._inside.request("start_node", name, sandbox_image())
        wait_until(lambda: self._is_ready(name), f"{name} to be ready")

    def _start(self, listener: socket.socket) -> None:
        self._inside.request("start", listener.fileno())
        for node in self.nodes:
            self._inside.request("start_node", node, sandbox_image())
        self._submit("create", list(create_volumes(self.folder / "volumes")))
        wait_until(lambda: all(map(self._is_ready, self.nodes)), "the nodes to be ready")
        wait_until(lambda: self.kubectl("get", "serviceaccount", "default", "--ignore-not-found"), "the controllers")
        self._inside.request("pull", [sandbox_image()])

    def _is_ready(self, node: str) -> bool:
        try:
            # The node's record alone may date from before a short stop.
            self.kubectl("get", "--raw", f"/api/v1/nodes/{node}/proxy/healthz")
            found = json.loads(self.kubectl("get", "node", node, "--output=json"))
        except RigError:
            return False
        ready = any(each["type"] == "Ready" and each["status"] == "True" for each in found["status"]["conditions"])
        return ready and not any(
            each["key"].endswith(("not-ready", "unreachable")) for each in found["spec"].get("taints", ())
        )

    def _submit(self, verb: str, objects: list[dict[str, object]]) -> None:
        listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        self.kubectl(verb, "--validate=false", "--filename=-", input=listed)

    def _kubectl_command(self, kubeconfig: Path) -> tuple[str, ...]:
        options = (f"--kubeconfig={kubeconfig}", f"--context={CONTEXT}", f"--cache-dir={self.folder / 'kubectl'}")
        return str(conda_prefix() / "bin" / "kubectl"), *options

    def _write_kubeconfig(self, name: str, token: str) -> Path:
        return self._credentials.write_kubeconfig(self.folder / name, self._server, token)


@contextmanager
def running_cluster() -> Iterator[Cluster]:
    """A new cluster of two one-core nodes. The first call on a machine builds its programs and images."""
    if reason := unavailable():
        raise RigError(reason)
    images = current_images()
    with ExitStack() as stack:
        stack.enter_context(kept(*astuple(images), sandbox_image()))
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        inside = stack.enter_context(enclosure("control_plane", private_network=True, pass_fds=[listener.fileno()]))
        cluster = Cluster(inside, listener.getsockname()[1], images)
        cluster._start(listener)
        yield cluster
