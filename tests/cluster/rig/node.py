"""The first process of a node, already in its namespaces and on its core. Its disk is a folder, which outlives it."""

import json
import os
import socket
import sys
from pathlib import Path

from tests.cluster.rig import network
from tests.cluster.rig.commands import Word, run, start, wait_until
from tests.cluster.rig.control_plane import containerd_socket
from tests.cluster.rig.credentials import Credentials
from tests.cluster.rig.enclosure import mount_empty, mount_system_folders
from tests.cluster.rig.programs import conda_prefix

_LABEL = "sharebench.test/pool=workers"
_ALLOCATABLE_BYTES = 10 * 1024**3


class Node:
    def __init__(self, cluster_folder: Path, name: str, sandbox_image: str) -> None:
        self._sandbox_image = sandbox_image
        self._cluster_folder = cluster_folder
        self._name = name
        self._credentials = Credentials(cluster_folder)
        self._disk = cluster_folder / name
        self._socket = Path(containerd_socket(name))

    def boot(self) -> None:
        socket.sethostname(self._name)
        network.forward_packets()
        self._mount_folders()
        self._shield_machine()
        self._start_containerd()
        identity = (f"--kubeconfig={self._credentials.inner_kubeconfig}", f"--hostname-override={self._name}")
        self._run(
            "kube-proxy",
            *identity,
            f"--cluster-cidr={network.PODS}",
            # Zero leaves the kernel's own settings, some of which are the whole machine's.
            *(
                f"--conntrack-{each}=0"
                for each in ("max-per-core", "tcp-timeout-established", "tcp-timeout-close-wait")
            ),
            "--oom-score-adj=0",
        )
        self._run(
            "kubelet",
            *identity,
            f"--config={self._write('kubelet.json', json.dumps(self._kubelet_settings()))}",
            *(f"--node-ip={network.address_of(self._name)}", f"--node-labels={_LABEL}"),
        )

    def _run(self, program: str, *arguments: Word) -> None:
        start(self._cluster_folder / f"{self._name}-{program}.log", program, *arguments, cwd=self._disk)

    def _write(self, name: str, text: str) -> Path:
        (file := self._disk / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def _mount_folders(self) -> None:
        mount_system_folders()
        for folder in ("/run/containerd", "/run/netns"):
            mount_empty(folder)
        # Some of the paths that kubelet and the network plug-ins write to cannot be set.
        for folder in ("/var/lib", "/var/log"):
            (own := self._disk / folder.lstrip("/")).mkdir(parents=True, exist_ok=True)
            run("mount", "--bind", own, folder)
        run("mount", "--make-rshared", "/")

    def _shield_machine(self) -> None:
        """kubelet is to count one CPU, and to change none of the machine's kernel settings."""
        (cpu,) = os.sched_getaffinity(0)
        self._replace("/sys/devices/system/cpu/online", f"{cpu}\n")
        self._replace("/etc/hosts", f"127.0.0.1 localhost\n{network.address_of(self._name)} {self._name}\n")
        self._replace("/etc/resolv.conf", f"nameserver {network.CONTROL_PLANE}\n")
        for folder in ("/proc/sys/vm", "/proc/sys/kernel"):
            run("mount", "-o", "bind,ro", folder, folder)
        for setting in ("/proc/sys/vm/overcommit_memory", "/proc/sys/kernel/panic", "/proc/sys/kernel/panic_on_oops"):
            self._replace(setting, Path(setting).read_text())

    def _replace(self, path: str, text: str) -> None:
        if Path(path).exists():
            run("mount", "--bind", self._write(f"replaced{path}", text), path)

    def _start_containerd(self) -> None:
        addresses = {
            "type": "host-local",
            "dataDir": "/run/containerd/addresses",  # Forgotten at a restart, as the pods are.
            "subnet": network.pods_of(self._name),
            "routes": [{"dst": network.WHOLE_CLUSTER}],
        }
        pod_network = {"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": addresses}]}
        settings = f"""
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[grpc]
address = "{self._socket}"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{self._sandbox_image}"
restrict_oom_score_adj = true
disable_apparmor = true
disable_hugetlb_controller = true
[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "{self._cluster_folder / "registries"}"
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "{conda_prefix() / "lib" / "cni"}"
conf_dir = "{self._write("cni/pods.conflist", json.dumps(pod_network)).parent}"
"""
        self._socket.unlink(missing_ok=True)
        self._run("containerd", "--config", self._write("containerd.toml", settings))
        wait_until(self._socket.exists, "containerd")

    def _kubelet_settings(self) -> dict[str, object]:
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        return {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "containerRuntimeEndpoint": f"unix://{self._socket}",
            "cgroupDriver": "cgroupfs",
            "failSwapOn": False,
            "oomScoreAdj": 0,
            "systemReserved": {"memory": str(max(0, memory - _ALLOCATABLE_BYTES))},
            "resolvConf": "",
            "clusterDNS": [network.CONTROL_PLANE],
            "clusterDomain": "cluster.local",
            "volumePluginDir": "/var/lib/kubelet/volume-plugins",
            # The disk is the machine's, and may be nearly full of other things.
            "imageGCHighThresholdPercent": 100,
            "evictionHard": {"nodefs.available": "0%"},
            "authentication": {
                "x509": {"clientCAFile": str(self._credentials.certificate)},
                "webhook": {"enabled": False},
            },
            "authorization": {"mode": "AlwaysAllow"},
            "featureGates": {"KubeletInUserNamespace": True},  # Makes read-only kernel settings no error.
        }


if __name__ == "__main__":
    Node(Path(sys.argv[1]), *sys.argv[2:]).boot()
    while True:
        os.wait()  # containerd's shims become this process's children.
