import pytest

from sharebench.kube import names
from sharebench.kube.troubles import Troubles
from tests.kube.fakes import FakeApi, pod

FULL = "0/2 nodes are available: 2 Insufficient cpu."
HOLDER = pod("holder", "a", role="executor")
ELASTIC = {"role": "executor", "labels": {names.MAY_WAIT: "1"}}


def in_state(state, role="driver", last=None, restarts=0, policy="Never", phase="Running"):
    container = {"name": "main", "state": state, "lastState": last or {}, "restartCount": restarts}
    made = pod("p", "a", role=role, phase=phase, containerStatuses=[container])
    made["spec"]["restartPolicy"] = policy
    return made


def waiting(reason, message="why", **more):
    return in_state({"waiting": {"reason": reason, "message": message}}, **{"phase": "Pending"} | more)


def ended(code, reason="Error"):
    return {"terminated": {"exitCode": code, "reason": reason, "message": "no such file"}}


def unplaced(message=FULL, role="driver", **more):
    condition = {"type": "PodScheduled", "status": "False", "message": f"{message} preemption: is no help."}
    return pod("p", role=role, phase="Pending", conditions=[condition], **more)


def unseen(**spec):
    made = pod("p", phase="Pending")
    return made | {"spec": made["spec"] | spec}


def leaving(made):
    return made | {"metadata": made["metadata"] | {"deletionTimestamp": "soon"}}


def event(uid, reason, message=""):
    return {"metadata": {}, "involvedObject": {"uid": uid}, "reason": reason, "message": message}


def seen(looks, controllers=(), **objects):
    """The causes that are reported at each look. `looks` has the pods by time."""
    troubles = Troubles(FakeApi(**objects), clock=iter(looks).__next__)
    return [[each.cause for each in troubles.lasting(pods, controllers)] for pods in looks.values()]


AT_ONCE = {
    "exited with code 3": in_state(ended(3), phase="Failed"),
    "ran out of memory": in_state(ended(137, "OOMKilled")),
    "exited with code 128: no such file": in_state(ended(128, "StartError")),
    "exited with code 1": waiting("CrashLoopBackOff", last=ended(1), restarts=1, policy="Always"),
    "was stopped: Evicted": pod("p", "a", phase="Failed", reason="Evicted"),
}
IN_TIME = [
    (12, "cannot pull its image: why", [waiting("ErrImagePull", role="executor")]),
    (12, "cannot start: why", [waiting("CreateContainerConfigError")]),
    (12, "exited with code 1", [in_state(ended(1), policy="Always")]),
    (3, f"fits on no node: {FULL}", [unplaced(role="executor"), HOLDER]),
    (12, f"fits on no node: {FULL}", [unplaced(), HOLDER]),
    (15, f"fits on no node: {FULL}", [unplaced(**ELASTIC)]),
    # One of its two nodes holds no executor, and has been lost to something else.
    (15, f"fits on no node: {FULL}", [unplaced(role="executor", labels={names.MAY_WAIT: "2"}), HOLDER]),
    (20, "has not been placed by the scheduler 'volcano'", [unseen(schedulerName="volcano")]),
    (24, "is on node a, which does not start it", [unseen(nodeName="a")]),
    (300, "fits on no node: unbound immediate claims", [unplaced("unbound immediate claims")]),
    (
        300,
        "has not been placed by the scheduler 's'",
        [unseen(schedulerName="s", volumes=[{"persistentVolumeClaim": 1}])],
    ),
]
NO_TROUBLE = {
    "a slow pull": [waiting("ContainerCreating")],
    "a pod that has done its work": [in_state(ended(0, "Completed"), phase="Succeeded")],
    "a server that has recovered": [in_state({"running": {}}, last=ended(1), restarts=1, policy="Always")],
    "an executor that ran out of memory": [in_state(ended(137, "OOMKilled"), role="executor", phase="Failed")],
    "a pod that is being deleted": [leaving(in_state(ended(143), phase="Failed"))],
    "an elastic executor that waits for a node": [unplaced(**ELASTIC), HOLDER],
    "a pod for which an executor is making room": [unplaced(), leaving(HOLDER)],
}


@pytest.mark.parametrize("cause", AT_ONCE)
def test_what_cannot_pass_is_reported_at_once(cause):
    assert seen({0: [AT_ONCE[cause]]}) == [[f"pod p {cause}"]]


@pytest.mark.parametrize(("patience", "cause", "pods"), IN_TIME, ids=[cause for _, cause, _ in IN_TIME])
def test_what_may_pass_is_reported_once_it_has_lasted(patience, cause, pods):
    assert seen({5: pods, 4 + patience: pods, 5 + patience: pods}) == [[], [], [f"pod p {cause}"]]


@pytest.mark.parametrize("pods", NO_TROUBLE.values(), ids=NO_TROUBLE)
def test_no_trouble(pods):
    assert seen({0: pods, 3600: pods}) == [[], []]


def test_patience_begins_anew_after_a_recovery():
    bad = [unplaced()]
    assert list(map(len, seen({0: bad, 10: [pod("p", "a")], 11: bad, 22: bad, 23: bad}))) == [0, 0, 0, 0, 1]


def test_a_back_off_is_explained_by_the_first_failure():
    looks = {0: [waiting("ErrImagePull", "manifest unknown")], 12: [waiting("ImagePullBackOff", "Back-off pulling")]}
    assert seen(looks)[-1] == ["pod p cannot pull its image: manifest unknown"]


def test_only_a_pod_for_which_a_node_is_being_added_may_wait():
    looks = {0: [unplaced()], 200: [unplaced()]}
    assert seen(looks, events=[event("uid-p", "TriggeredScaleUp")])[-1] == []
    assert seen(looks, events=[event("uid-other", "TriggeredScaleUp")])[-1] != []


def test_pods_that_are_refused_are_reported_by_their_controller():
    def after_a_while(pods, **status):
        job = {"metadata": {"name": "job", "uid": "j"}, "spec": {"parallelism": 2}, "status": status}
        events = [event("j", "FailedCreate", "earlier"), event("j", "FailedCreate", "exceeded quota")]
        return seen({0: pods, 12: pods}, [job], events=events)[-1]

    assert after_a_while([pod("job-0", "a")]) == ["job cannot create its pods: exceeded quota"]
    assert after_a_while([pod("job-0", "a"), pod("job-1", "a")]) == []
    assert after_a_while([], completionTime="earlier") == []
    failure = {"type": "ReplicaFailure", "message": "violates PodSecurity"}
    assert after_a_while([], conditions=[failure]) == ["job cannot create its pod: violates PodSecurity"]


def test_a_trouble_comes_with_its_pods_last_lines():
    troubles = Troubles(FakeApi(logs={"p": "\n".join(map(str, range(100)))}))
    (trouble,) = troubles.lasting([in_state(ended(1))])
    assert troubles.last_lines(trouble).split() == list(map(str, range(85, 100)))
