from collections import Counter

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sharebench.model.layout import Cluster, Executor, lay_out
from sharebench.model.settings import Mechanism
from sharebench.model.spark_properties import redacted, spark_properties
from tests.support import SMALL_CLUSTER, THESIS_CLUSTER, problems_of

WHOLE_NODE = Executor(slots=8, heap_mib=24 * 1024, cpu_request_millis=2000, cpu_limit_millis=4000)
EVERY_NODE = ((0, 1, 2, 3, 4, 5),) * 3


def test_static_gives_the_numbers_of_the_thesis():
    layout = lay_out(Mechanism(layout="partitioned"), THESIS_CLUSTER, 3)
    assert (layout.min_executors, layout.max_executors, layout.executor) == (2, 2, WHOLE_NODE)
    assert layout.app_nodes == ((0, 1), (2, 3), (4, 5))
    assert layout.executor.memory_mib == 30 * 1024


def test_dynamic_gives_the_numbers_of_the_thesis():
    mechanism = Mechanism(layout="elastic")
    layout = lay_out(mechanism, THESIS_CLUSTER, 3)
    assert (layout.min_executors, layout.max_executors, layout.allocation_batch) == (0, 6, 2)
    assert (layout.executor, layout.app_nodes, layout.peak_executors) == (WHOLE_NODE, EVERY_NODE, 6)
    properties = spark_properties(mechanism, THESIS_CLUSTER, layout, {})
    assert properties["spark.dynamicAllocation.executorIdleTimeout"] == "15s"
    assert properties["spark.dynamicAllocation.shuffleTracking.timeout"] == "15s"
    assert "spark.executor.instances" not in properties


def test_shared_gives_the_numbers_of_the_thesis():
    layout = lay_out(Mechanism(layout="colocated"), THESIS_CLUSTER, 3)
    assert (layout.min_executors, layout.max_executors, layout.app_nodes) == (6, 6, EVERY_NODE)
    assert layout.executor == Executor(slots=8, heap_mib=8 * 1024, cpu_request_millis=1200, cpu_limit_millis=4000)


def test_static_rounds_down_and_names_the_nodes_left_over():
    layout = lay_out(Mechanism(layout="partitioned"), THESIS_CLUSTER, 4)
    assert (layout.max_executors, layout.unused_nodes) == (1, (4, 5))


def test_static_needs_a_node_for_each_app():
    (problem,) = problems_of(lay_out, Mechanism(layout="partitioned"), SMALL_CLUSTER, 3)
    assert "3 apps need 3 worker nodes, and this cluster has 2" in problem


def test_shared_refuses_heaps_too_small_for_spark():
    (problem,) = problems_of(lay_out, Mechanism(layout="colocated"), SMALL_CLUSTER, 5)
    assert "5 x 512 MiB = 2.5 GiB on each node, which has 2 GiB" in problem


def test_a_users_property_wins_in_the_layout_and_in_spark():
    spark = {"spark.executor.cores": 3, "spark.executor.memory": "1.5g", "spark.sql.shuffle.partitions": 7}
    mechanism = Mechanism(layout="partitioned", spark=spark)
    layout = lay_out(mechanism, SMALL_CLUSTER, 2)
    properties = spark_properties(mechanism, SMALL_CLUSTER, layout, {"spark.sql.shuffle.partitions": "1"})
    assert (layout.executor.slots, layout.executor.heap_mib) == (3, 1536)
    assert [properties[name] for name in spark] == ["3", "1536m", "7"]


@pytest.mark.parametrize("spark", [{"spark.executor.instances": 2}, {"spark.executor.memory": "3g"}])
def test_a_users_property_must_still_fit(spark):
    (problem,) = problems_of(lay_out, Mechanism(layout="partitioned", spark=spark), SMALL_CLUSTER, 2)
    assert next(iter(spark)) in problem


@given(
    kind=st.sampled_from(["partitioned", "elastic", "colocated"]),
    nodes=st.integers(1, 200),
    cores=st.integers(1, 64),
    heap_gib=st.integers(25, 512),
    apps=st.integers(1, 50),
)
def test_no_layout_asks_for_more_than_the_nodes_have(kind, nodes, cores, heap_gib, apps):
    assume(kind != "partitioned" or apps <= nodes)
    cluster = Cluster(
        nodes=nodes, cores_per_node=cores, heap_per_node_mib=heap_gib * 1024, slots_per_core=2, driver_heap_mib=1024
    )
    layout = lay_out(Mechanism(layout=kind), cluster, apps)
    assert layout.executors_per_node * layout.executor.heap_mib <= cluster.heap_per_node_mib
    assert layout.executors_per_node * layout.executor.cpu_request_millis <= cores * 1000 - 400
    assert all(layout.min_executors <= layout.max_executors <= len(own) for own in layout.app_nodes)
    guaranteed = Counter(node for own in layout.app_nodes for node in own[: layout.min_executors])
    assert all(count <= layout.executors_per_node for count in guaranteed.values())


def test_credentials_are_redacted():
    secrets = {
        "spark.authenticate.secret": "x",
        "spark.hadoop.fs.s3a.access.key": "x",
        "spark.hadoop.fs.azure.account.key.a.dfs.core.windows.net": "x",
        "spark.executor.extraJavaOptions": "-Dpassword=x",
        "spark.jars": "https://user:x@example.com/a.jar",
    }
    assert redacted(secrets | {"spark.executor.cores": "2"}) == {
        **dict.fromkeys(secrets, "(redacted)"),
        "spark.executor.cores": "2",
    }
