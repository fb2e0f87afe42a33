import pytest

from sharebench.kube.demand import Demand, total_of


def asking(cpu, memory, **more):
    return {"resources": {"requests": {"cpu": cpu, "memory": memory}}, **more}


@pytest.mark.parametrize(
    ("spec", "cpu", "memory"),
    [
        ({"containers": [{}]}, 0, 0),
        ({"containers": [asking("0.5", "1Gi"), asking("250m", "1G")]}, 750, 1024 + 953),
        ({"containers": [asking("1", "1Gi")], "initContainers": [asking("2", "1Mi"), asking("3", "1Mi")]}, 3000, 1024),
        (
            {"containers": [asking("1", "1Gi")], "initContainers": [asking("1", "1Gi", restartPolicy="Always")]},
            2000,
            2048,
        ),
        ({"containers": [asking("1", "1Gi")], "overhead": {"cpu": "100m", "memory": "64Mi"}}, 1100, 1088),
        ({"containers": [asking("1", "1Gi")], **asking("4", "2Gi")}, 4000, 2048),
    ],
    ids=["nothing", "two containers", "init containers", "sidecar", "overhead", "the pod's own"],
)
def test_a_pod_counts_as_it_does_for_the_scheduler(spec, cpu, memory):
    total = total_of([{"spec": spec}])
    assert (total.cpu, total.memory) == (cpu, memory)


def test_what_is_declared_is_read_back():
    pod = {"spec": {"containers": [{"resources": Demand(1, 2, 3, 4).resources}]}}
    assert total_of([pod] * 3) == Demand(3, 6, 9, 12, pods=3)


def test_the_scarcest_resource_says_how_many_fit():
    rooms = Demand(250, 999, pods=9), Demand(999, 35, pods=9), Demand(999, 999, pods=4), Demand(-1, 999, pods=9)
    assert [Demand(100, 10).times_in(room) for room in rooms] == [2, 3, 4, 0]
