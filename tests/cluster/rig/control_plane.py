"""The first process of a cluster's enclosure. It runs the control plane, and switches the nodes on and off."""

import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from tests.cluster.rig import cgroups, network, registry
from tests.cluster.rig.commands import Word, run, start, succeeds, wait_until
from tests.cluster.rig.credentials import CONTEXT, Credentials
from tests.cluster.rig.enclosure import UNSHARE, mount_empty, mount_system_folders, python_module, serve
from tests.cluster.rig.forwarder import forward

_ETCD = "http://127.0.0.1:2379"


def containerd_socket(node: str) -> str:
    return f"/run/{node}.sock"


class ControlPlane:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._credentials = Credentials(folder)
        self._nodes: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, listener: int) -> None:
        mount_system_folders()
        mount_empty("/run")
        network.create()
        self._write_registry_address()
        self._run(
            "docker-registry", "serve", registry.write_settings(self._folder, network.CONTROL_PLANE, read_only=True)
        )
        self._start_api_server()
        self._start_controllers()
        self._start_dns()
        api_server = (network.CONTROL_PLANE, network.API_PORT)
        threading.Thread(target=forward, args=(socket.socket(fileno=listener), api_server)).start()

    def start_node(self, node: str, sandbox_image: str) -> None:
        if node in self._nodes:
            return
        group = cgroups.child_group(node)
        cgroups.create(group, cpu=sorted(os.sched_getaffinity(0))[network.NODES.index(node)])
        apart = (*cgroups.joining(group), *network.entering(node), *UNSHARE)
        boot = (*python_module("node"), self._folder, node, sandbox_image)
        self._nodes[node] = start(self._folder / f"{node}.log", *apart, *boot)

    def stop_node(self, node: str) -> None:
        """As a power cut would. `unshare` returns once the node's first process, and so every other, is gone."""
        if node not in network.NODES:
            raise ValueError(f"there is no node {node}")
        if unshare := self._nodes.pop(node, None):
            for first_process in psutil.Process(unshare.pid).children():
                first_process.kill()
            unshare.wait()
            cgroups.remove(cgroups.child_group(node))

    def pull(self, references: list[str]) -> None:
        def pull_onto(node: str) -> None:
            ctr = ("ctr", "--address", containerd_socket(node), "--namespace", "k8s.io")
            for reference in references:
                run(*ctr, "images", "pull", "--hosts-dir", self._folder / "registries", reference)

        with ThreadPoolExecutor() as pool:
            list(pool.map(pull_onto, self._nodes))

    def _run(self, program: str, *arguments: Word) -> None:
        start(self._folder / f"{program}.log", program, *arguments, cwd=self._folder)

    def _write_registry_address(self) -> None:
        (folder := self._folder / "registries" / registry.NAME).mkdir(parents=True)
        address = f"http://{network.CONTROL_PLANE}:{registry.PORT}"
        (folder / "hosts.toml").write_text(f'server = "{address}"\n[host."{address}"]\n')

    def _start_api_server(self) -> None:
        key, certificate = self._credentials.key, self._credentials.certificate
        self._run(
            "etcd",
            *(f"--listen-client-urls={_ETCD}", f"--advertise-client-urls={_ETCD}"),
            *("--listen-peer-urls=http://127.0.0.1:2380", "--data-dir=etcd", "--unsafe-no-fsync"),
        )
        self._run(
            "kube-apiserver",
            f"--etcd-servers={_ETCD}",
            *(f"--advertise-address={network.CONTROL_PLANE}", f"--bind-address={network.CONTROL_PLANE}"),
            *(f"--secure-port={network.API_PORT}", f"--service-cluster-ip-range={network.SERVICES}"),
            *(f"--tls-cert-file={certificate}", f"--tls-private-key-file={key}"),
            *(f"--token-auth-file={self._credentials.tokens}", "--authorization-mode=RBAC"),
            *(f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"),
            "--service-account-issuer=https://kubernetes.default.svc",
            *(f"--kubelet-client-certificate={certificate}", f"--kubelet-client-key={key}"),
            *("--kubelet-preferred-address-types=InternalIP", "--allow-privileged"),
            "--feature-gates=WatchList=false",  # It needs a newer etcd than conda-forge has.
        )
        kubectl = ("kubectl", f"--kubeconfig={self._credentials.inner_kubeconfig}")
        wait_until(lambda: succeeds(*kubectl, "get", "--raw", "/readyz"), "the API server")

    def _start_controllers(self) -> None:
        common = (f"--kubeconfig={self._credentials.inner_kubeconfig}", "--leader-elect=false", "--secure-port=0")
        self._run("kube-scheduler", *common)
        self._run(
            "kube-controller-manager",
            *common,
            f"--service-account-private-key-file={self._credentials.key}",
            f"--root-ca-file={self._credentials.certificate}",
            f"--flex-volume-plugin-dir={self._folder / 'volume-plugins'}",
            *("--kube-api-qps=200", "--kube-api-burst=300"),
        )

    def _start_dns(self) -> None:
        (self._folder / "Corefile").write_text(f"""
cluster.local in-addr.arpa {{
    bind {network.CONTROL_PLANE}
    kubernetes {{
        kubeconfig {self._credentials.inner_kubeconfig.name} {CONTEXT}
        pods insecure
    }}
}}
. {{
    bind {network.CONTROL_PLANE}
    template ANY ANY {{
        rcode NXDOMAIN
    }}
}}
""")
        self._run("coredns")


if __name__ == "__main__":
    plane = ControlPlane(Path(sys.argv[1]))
    serve({"start": plane.start, "start_node": plane.start_node, "stop_node": plane.stop_node, "pull": plane.pull})
