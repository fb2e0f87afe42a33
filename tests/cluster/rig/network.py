"""The cluster's network: a bridge with the control plane and the nodes on it, and no route to anywhere else."""

from pathlib import Path

from tests.cluster.rig.commands import run

NODES = ("worker-0", "worker-1")
CONTROL_PLANE = "10.99.0.1"
API_PORT = 6443
API_SERVICE = "10.98.0.1"
SERVICES = "10.98.0.0/24"
PODS = "10.100.0.0/16"
WHOLE_CLUSTER = "10.96.0.0/12"


def address_of(node: str) -> str:
    return f"10.99.0.{10 + NODES.index(node)}"


def pods_of(node: str) -> str:
    return f"10.100.{NODES.index(node)}.0/24"


def entering(node: str) -> list[str]:
    """The start of a command line that runs the rest in the node's network."""
    return ["nsenter", f"--net=/run/netns/{node}"]


def create() -> None:
    _ip("link set lo up")
    _ip("link add bridge0 up type bridge")
    _ip(f"address add {CONTROL_PLANE}/24 dev bridge0")
    for node in NODES:
        _ip(f"netns add {node}")
        _ip(f"link add {node} type veth peer name eth0 netns {node}")
        _ip(f"link set {node} master bridge0 up")
        _ip(f"route add {pods_of(node)} via {address_of(node)}")
        _ip(f"-n {node} link set lo up")
        _ip(f"-n {node} link set eth0 up")
        _ip(f"-n {node} address add {address_of(node)}/24 dev eth0")
        # kube-proxy rewrites a service's address only once the packet has some route.
        _ip(f"-n {node} route add {SERVICES} via {CONTROL_PLANE}")
        for other in set(NODES) - {node}:
            _ip(f"-n {node} route add {pods_of(other)} via {address_of(other)}")


def forward_packets() -> None:
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")


def _ip(arguments: str) -> None:
    run("ip", *arguments.split())
