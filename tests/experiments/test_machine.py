import pytest
from hypothesis import given
from hypothesis import strategies as st

from sharebench.model.layout import lay_out
from sharebench.model.settings import ClusterSettings, Mechanism
from tests.support import machine, problems_of


@pytest.mark.parametrize(
    ("cpus", "gib", "size"),
    [(2, 24, (2, 1, 2048)), (2, 8, (2, 1, 1024)), (8, 16, (2, 2, 2048)), (64, 256, (4, 2, 4096))],
)
def test_the_size_follows_cores_and_memory(cpus, gib, size):
    cluster = machine(cpus, gib).cluster(ClusterSettings())
    assert (cluster.nodes, cluster.cores_per_node, cluster.heap_per_node_mib) == size


@given(st.integers(2, 256), st.integers(7, 1024), st.sampled_from(["partitioned", "elastic", "colocated"]))
def test_the_picked_size_fits_and_gives_each_node_cores_of_its_own(cpus, gib, kind):
    host = machine(cpus, gib)
    cluster = host.cluster(ClusterSettings())
    host.check_fit(cluster, lay_out(Mechanism(layout=kind), cluster, 2), cluster.driver_heap_mib)
    assert len({cpu for node in host.node_cpus(cluster) for cpu in node}) == cluster.cores


def test_nodes_do_not_share_a_physical_core():
    host = machine(4, 16, cores=((0, 2), (1, 3)))
    assert host.node_cpus(host.cluster(ClusterSettings())) == [[0, 2], [1, 3]]
    assert host.node_cpus(host.cluster(ClusterSettings(cores_per_node=1))) == [[0], [1]]
    assert not host.nodes_share_a_core(host.cluster(ClusterSettings()))
    assert host.nodes_share_a_core(host.cluster(ClusterSettings(nodes=4)))


def test_what_does_not_fit_is_refused_with_the_sums():
    host = machine(2, 8)
    cluster = host.cluster(ClusterSettings(nodes=3, cores_per_node=2, heap_per_node="4g"))
    cores, memory = problems_of(host.check_fit, cluster, lay_out(Mechanism(layout="colocated"), cluster, 2), 1024)
    assert "3 nodes x 2 cores = 6 cores, and this machine has 2" in cores
    assert "6 executors x 2.5 GiB + 2 drivers x 1.25 GiB + 4 Spark daemons x 0.23 GiB = 18.44 GiB" in memory
