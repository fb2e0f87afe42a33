import asyncio
from types import SimpleNamespace

import pytest

from sharebench.app.pods import surroundings
from sharebench.app.pods.surroundings import PodSurroundings
from sharebench.app.remote import JobSetError
from sharebench.kube import names
from tests.kube.fakes import READY, FakeApi, pod
from tests.support import reading, wait_for


def daemon(role, node):
    return pod(f"{role}-{node}", node, role=role, podIP=f"address of {node}", **READY)


def around(api, executors_per_node=1):
    task = SimpleNamespace(job_set="mine", workers=("a", "b"), cores_per_node=2, executors_per_node=executors_per_node)
    return PodSurroundings(api, task)


@pytest.fixture
def required(monkeypatch):
    def require(*readings, sampled="ab", **task):
        async def ask(node, _):
            return next((each for each in readings if each.name == node), None)

        monkeypatch.setattr(surroundings, "_ask", ask)
        monkeypatch.setattr(surroundings, "_AGENT_PATIENCE", -1)
        pods = [*(daemon("agent", node) for node in "abc"), *(daemon("telegraf", node) for node in sampled)]
        return [each.name for each in asyncio.run(around(FakeApi(pods=pods), **task).require_nodes())]

    return require


def test_every_worker_needs_its_agent_and_telegraf(required):
    assert required(*map(reading, "abc")) == ["a", "b"]
    with pytest.raises(JobSetError, match=r"does not answer on b$"):
        required(reading("a"))
    with pytest.raises(JobSetError, match=r"does not answer on a$"):
        required(*map(reading, "ab"), sampled="b")


def test_nodes_on_one_machine_need_cores_of_their_own(required):
    assert required(reading("a"), reading("b", boot_id="boot-a", cpus=(2, 3))) == ["a", "b"]
    with pytest.raises(JobSetError, match="a and b run on the same cores"):
        required(reading("a"), reading("b", boot_id="boot-a", cpus=(1, 2)))


def test_too_few_cores_are_refused_and_too_many_only_where_executors_share_a_node(required):
    larger = [reading(name, cpus=(0, 1, 2)) for name in "ab"]
    assert required(*larger) == ["a", "b"]
    with pytest.raises(JobSetError, match="cores_per_node to 3"):
        required(*larger, executors_per_node=2)
    with pytest.raises(JobSetError, match="pods on b can use 1 core, and the plan is for 2"):
        required(reading("a"), reading("b", cpus=(0,)))


def test_the_outcome_has_the_nodes_that_changed_and_our_pods_even_if_they_are_gone():
    ours, theirs = (pod(name, "a", role="executor", labels={names.JOB_SET: name}) for name in ("mine", "other"))
    watched = around(api := FakeApi(pods=[daemon("agent", "a"), daemon("agent", "b"), ours, theirs]))
    for change in [("MODIFIED", daemon("agent", "a")), ("DELETED", daemon("agent", "b")), ("DELETED", ours)]:
        api.changes.put(change)
    api.changes.put(("ADDED", daemon("agent", "c")))
    wait_for(lambda: not api.changes.unfinished_tasks, seconds=10)
    outcome = watched.outcome(None)
    assert {node: len(times) for node, times in outcome.node_changes.items()} == {"b": 1, "c": 1}
    assert [each.name for each in outcome.pods if each.role == "executor"] == ["mine"]
    assert watched.pods("executor") == []
