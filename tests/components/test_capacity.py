from dataclasses import replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sharebench.components.demands import coordinator_demand, driver_demand, executor_demand
from sharebench.kube import names
from sharebench.kube.demand import Demand
from sharebench.model.errors import InputError
from sharebench.model.layout import lay_out
from sharebench.model.settings import ClusterSettings, Mechanism
from tests.components.mocks import KUBERNETES, capacity_of, planned
from tests.kube.fakes import READY, FakeApi, node, nodes, pod, quota
from tests.support import problems_of

SUPPORT = {"pool": "support"}
WITH_SUPPORT = KUBERNETES | {"support_node_selector": SUPPORT}
STATED = {"nodes": 2, "cores_per_node": 4, "heap_per_node": "4g"}
OF_A_JOB_SET = {"role": "executor", "labels": {names.JOB_SET: "sharebench-mine"}}


def test_free_room_counts_others_pods_but_neither_ended_ones_nor_the_job_sets():
    logger = pod("logger", "n000", "200m", "1Gi", namespace="logging")
    logger["metadata"]["ownerReferences"] = [{"kind": "DaemonSet"}]
    pods = [
        logger,
        pod("dns", "n000", "100m", "1Gi", namespace="kube-system"),
        pod("web", "n000", "1", "2Gi", namespace="shop"),
        pod("minio", "n000", "50m", "512Mi", role="minio"),
        pod("done", "n000", "2", "8Gi", phase="Succeeded"),
        pod("executor", "n000", "2", "8Gi", **OF_A_JOB_SET),
    ]
    busy, idle = capacity_of(FakeApi(nodes=nodes(2), pods=pods)).survey.nodes
    assert (busy.room, busy.free) == (Demand(3700, 14336, pods=108), Demand(2650, 11776, pods=106))
    assert idle.free == Demand(4000, 16384, pods=110)


def test_a_passing_neighbour_does_not_resize_executors_but_a_large_one_refuses_the_plan():
    def beside(memory):
        return planned(FakeApi(nodes=nodes(2), pods=[pod("web", "n001", "1", memory, namespace="shop")]), "elastic")[0]

    assert beside("2Gi").cluster == planned(FakeApi(nodes=nodes(2)), "elastic")[0].cluster
    (problem,) = problems_of(beside, "8Gi")
    assert "node n001 has 3000m CPU and 8 GiB free, and must hold 1 executor of 2000m CPU" in problem


def test_a_plan_in_which_only_the_drivers_fit_is_refused():
    api = FakeApi(nodes=nodes(2, gib=4))
    (problem,) = problems_of(planned, api, "partitioned")
    assert "beside 1 driver" in problem
    planned(FakeApi(nodes=nodes(3, gib=4)), "partitioned", cluster={"nodes": 2})


def test_a_quota_must_have_room_for_every_pod_at_once():
    def under(*quotas, pods=()):
        return planned(FakeApi(nodes=nodes(2), resourcequotas=quotas, pods=pods), "colocated")

    (problem,) = problems_of(under, quota({"pods": "10"}, {"pods": "4"}))
    assert "2 drivers, 4 executors and the coordinator need pods=7, and the quota 'team' has pods=6 left" in problem
    under(quota({"pods": "10"}, {"pods": "3"}))
    under(quota({"pods": "10"}, {"pods": "4"}), pods=[pod("old", "n000", **OF_A_JOB_SET)])
    under(quota({"pods": "0"}, scopes=["BestEffort"]))
    memory, limit = problems_of(under, quota({"requests.memory": "8Gi", "limits.cpu": "20"}))
    assert "has requests.memory=8192Mi left" in memory
    assert "need limits.cpu=25000m" in limit


def test_a_users_overhead_counts_towards_the_fit():
    (problem,) = problems_of(planned, FakeApi(nodes=nodes(2)), "elastic", spark={"spark.executor.memoryOverhead": "8g"})
    assert "1 executor of 2000m CPU and 15.5 GiB" in problem


def test_unlike_nodes_are_sized_by_the_smallest_and_reported():
    api = FakeApi(nodes=[node("a", 16, 64), node("b", 2, 8), node("c", 16, 64)])
    plan, capacity = planned(api, "elastic")
    assert (plan.cluster.cores_per_node, plan.cluster.heap_per_node_mib) == (2, 3840)
    assert "2 with 16 CPU, 64 GiB, amd64; 1 with 2 CPU, 8 GiB, amd64" in capacity.notes(plan.cluster)[0]
    assert "cores_per_node is 4, and b has 2" in problems_of(capacity.cluster, ClusterSettings(cores_per_node=4))[0]
    assert capacity_of(FakeApi(nodes=nodes(3))).notes(plan.cluster) == ()


def test_nodes_that_cannot_be_used_are_left_out_with_the_reason():
    taint = {"key": "gpu", "value": "yes", "effect": "NoSchedule"}
    found = [
        node("cordoned", unschedulable=True),
        node("down", ready=False),
        node("tainted", taints=[taint]),
        node("reluctant", taints=[taint | {"effect": "PreferNoSchedule"}]),
        node("unselected", labels={}),
    ]
    capacity = capacity_of(FakeApi(nodes=found))
    assert [each.name for each in capacity.survey.nodes] == ["reluctant"]
    (problem,) = problems_of(capacity.cluster, ClusterSettings(nodes=2))
    for text in ("(pool=bench) gives 1 usable worker", "cordoned is cordoned", "down is not ready", "the taint gpu"):
        assert text in problem


@pytest.mark.parametrize(
    ("toleration", "tolerates"),
    [
        ({"operator": "Exists"}, True),
        ({"key": "gpu", "operator": "Exists"}, True),
        ({"key": "gpu", "value": "yes", "effect": "NoSchedule"}, True),
        ({"key": "gpu"}, False),
        ({"key": "gpu", "value": "yes", "effect": "NoExecute"}, False),
        ({"key": "tpu", "operator": "Exists"}, False),
    ],
)
def test_tolerations_match_as_in_kubernetes(toleration, tolerates):
    api = FakeApi(nodes=[node("a", taints=[{"key": "gpu", "value": "yes", "effect": "NoSchedule"}])])
    assert bool(capacity_of(api, pods={"tolerations": [toleration]}).survey.nodes) == tolerates


def test_spare_nodes_take_the_drivers_and_support_nodes_are_never_workers():
    def placed(api, **config):
        plan, capacity = planned(api, "elastic", **config)
        placement = capacity.placement(plan)
        return placement.workers, placement.spare, placement.drivers_share_workers

    api = FakeApi(nodes=[node("c"), node("b"), node("a", labels={"pool": "bench", "support": "yes"})])
    assert placed(api) == (("a", "b", "c"), (), True)
    assert placed(api, cluster={"nodes": 2}) == (("a", "b"), ("c",), False)
    assert placed(api, kubernetes=KUBERNETES | {"support_node_selector": {"support": "yes"}}) == (("b", "c"), (), False)


def test_drivers_must_fit_on_the_nodes_set_aside():
    api = FakeApi(nodes=[*nodes(2), node("s", gib=2, labels=SUPPORT)])
    assert "do not fit on the 1 node set aside" in problems_of(planned, api, "elastic", kubernetes=WITH_SUPPORT)[0]


def test_a_user_who_may_not_list_nodes_states_their_size_and_finds_them_by_the_agents():
    agents = [pod(name, name, role="agent", **READY) for name in "ba"]
    api = FakeApi(cluster_wide=False, nodes=nodes(9), pods=[*agents, pod("starting", "c", role="agent")])
    assert "Set nodes, cores_per_node and heap_per_node" in problems_of(planned, api, "elastic")[0]
    plan, capacity = planned(api, "elastic", cluster=STATED)
    assert capacity.placement(plan).workers == ("a", "b")
    assert "was not checked" in capacity.notes(plan.cluster)[0]
    larger, _ = planned(api, "elastic", cluster=STATED | {"nodes": 3})
    assert "the platform runs on 2 nodes" in problems_of(capacity.placement, larger)[0]


def test_tables_that_the_platform_leaves_out_are_named():
    (problem,) = problems_of(planned, FakeApi(nodes=nodes(2)), "elastic", dataset={"tables": ["item"]})
    assert "read date_dim and store_sales" in problem


@pytest.fixture(scope="module")
def any_plan():
    return planned(FakeApi(nodes=nodes(2)), "elastic")[0]


@given(
    sizes=st.lists(
        st.tuples(
            st.integers(1, 8), st.integers(3, 24), st.integers(0, 2500), st.integers(0, 6000), st.integers(4, 14)
        ),
        min_size=1,
        max_size=5,
    ),
    kind=st.sampled_from(["partitioned", "elastic", "colocated"]),
    apps=st.integers(1, 5),
    spare=st.integers(0, 2),
)
def test_a_plan_that_fits_overfills_no_node(any_plan, sizes, kind, apps, spare):
    found, neighbours, free = [], [], {}
    for name, (cores, gib, cpu, memory, most_pods) in zip("abcde", sizes, strict=False):
        found.append(node(name, cores, gib, most_pods=most_pods))
        neighbours.append(pod(name, name, f"{min(cpu, 900 * cores)}m", f"{min(memory, 900 * gib)}Mi", "shop"))
        free[name] = Demand(
            1000 * cores - min(cpu, 900 * cores), 1024 * gib - min(memory, 900 * gib), pods=most_pods - 1
        )
    capacity = capacity_of(FakeApi(nodes=found, pods=neighbours))
    try:
        cluster = capacity.cluster(ClusterSettings(nodes=max(1, len(sizes) - spare)))
        plan = replace(any_plan, cluster=cluster, layout=lay_out(Mechanism(layout=kind), cluster, apps))
        capacity.check_fit(plan)
    except InputError:
        assume(False)

    placement = capacity.placement(plan)
    for number in {number for own in plan.layout.app_nodes for number in own}:
        free[placement.workers[number]] -= executor_demand(plan) * (apps if kind == "colocated" else 1)
    driver = driver_demand(plan, placement.driver_cpu)
    for app in range(apps):
        roomiest = max(placement.spare, key=lambda name: driver.times_in(free[name]), default=None)
        free[roomiest or placement.workers[app % cluster.nodes]] -= driver
    assert all(min(left.cpu, left.memory, left.pods) >= 0 for left in free.values()), free
    assert any(coordinator_demand(plan).times_in(free[name]) for name in placement.spare or placement.workers)
