"""Telling a pod that will never do its work from one that is merely slow. Kubernetes would retry either for ever."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from sharebench.kube import names
from sharebench.kube.api import Api, Json
from sharebench.kube.survey import condition

LAST_LINES = 15
# Long enough for a retry to clear what is passing, such as a busy registry or a node that is being vacated.
_PATIENCE = 12.0
_STUCK = {
    "ErrImagePull": "cannot pull its image",
    "ImagePullBackOff": "cannot pull its image",
    "ErrImageNeverPull": "cannot pull its image",
    "InvalidImageName": "cannot pull its image",
    "CreateContainerConfigError": "cannot start",
    "CreateContainerError": "cannot start",
    "RunContainerError": "cannot start",
}


@dataclass(frozen=True)
class Trouble:
    cause: str
    pod: str | None = None
    container: str = ""
    patience: float = _PATIENCE
    uid: str = ""


class Troubles:
    """Looks again and again, and reports what has lasted."""

    def __init__(self, api: Api, clock: Callable[[], float] = time.monotonic) -> None:
        self._api, self._clock = api, clock
        self._first_seen: dict[tuple[str, str], tuple[float, Trouble]] = {}

    def lasting(self, pods: Sequence[Json], controllers: Sequence[Json] = ()) -> Iterator[Trouble]:
        """`controllers` are the Jobs, Deployments and DaemonSets that should have pods."""
        executors = [pod for pod in pods if names.label(pod, names.ROLE) == "executor" and "nodeName" in pod["spec"]]
        room_is_coming = any(map(_is_leaving, executors))
        found = {}
        for pod in filter(lambda pod: not _is_leaving(pod), pods):
            # A node that holds no executor, and cannot take this one, has been lost to the mechanism.
            nodes_are_taken = 0 < int(names.label(pod, names.MAY_WAIT) or 0) <= len(executors)
            if trouble := _of_pod(pod, room_is_coming or nodes_are_taken):
                found[pod["metadata"]["uid"]] = trouble
        found |= dict(self._refused(controllers, pods))
        now = self._clock()
        kinds = {(uid, trouble.cause.partition(":")[0]): trouble for uid, trouble in found.items()}
        self._first_seen = {kind: self._first_seen.get(kind, (now, trouble)) for kind, trouble in kinds.items()}
        for kind, trouble in kinds.items():
            since, first = self._first_seen[kind]
            if now - since >= trouble.patience and not self._is_being_helped(kind[0]):
                # The first failure says why; later ones only that Kubernetes is backing off.
                yield replace(first if "Back-off" in trouble.cause else trouble, uid=kind[0])

    def last_lines(self, trouble: Trouble) -> str:
        return self._api.log(trouble.pod, trouble.container, LAST_LINES).strip() if trouble.pod else ""

    def _refused(self, controllers: Sequence[Json], pods: Sequence[Json]) -> Iterator[tuple[str, Trouble]]:
        """A pod that a quota or a policy refuses leaves only an event."""
        for controller in controllers:
            name, uid, status = controller["metadata"]["name"], controller["metadata"]["uid"], controller["status"]
            made = sum(pod["metadata"]["name"].startswith(f"{name}-") for pod in pods)
            wanted = controller["spec"].get("parallelism") or status.get("desiredNumberScheduled", 1)
            if failure := condition(controller, "ReplicaFailure"):
                yield uid, Trouble(f"{name} cannot create its pod: {failure['message']}")
            elif made < wanted and "completionTime" not in status:
                for event in self._events(uid, "FailedCreate")[-1:]:
                    yield uid, Trouble(f"{name} cannot create its pods: {event['message']}")

    def _is_being_helped(self, uid: str) -> bool:
        return bool(self._events(uid, "TriggeredScaleUp"))

    def _events(self, uid: str, reason: str) -> list[Json]:
        return self._api.find("events", fields=f"involvedObject.uid={uid},reason={reason}")


def _is_leaving(pod: Json) -> bool:
    return "deletionTimestamp" in pod["metadata"]


def _of_pod(pod: Json, may_wait: bool) -> Trouble | None:
    name, status = pod["metadata"]["name"], pod["status"]
    is_executor = names.label(pod, names.ROLE) == "executor"
    for container in status.get("containerStatuses", ()):
        state = container["state"]
        if (reason := state.get("waiting", {}).get("reason")) in _STUCK:
            return Trouble(
                f"pod {name} {_STUCK[reason]}: {state['waiting'].get('message', reason)}", name, container["name"]
            )
        ended = state.get("terminated") or (container["lastState"].get("terminated") if "waiting" in state else None)
        # What becomes of an executor is part of the measurement.
        if ended and ended["exitCode"] and not is_executor:
            how = "ran out of memory" if ended["reason"] == "OOMKilled" else f"exited with code {ended['exitCode']}"
            detail = f": {ended['message']}" if ended["reason"] == "StartError" else ""
            once = pod["spec"]["restartPolicy"] == "Never" or container["restartCount"] > 0
            return Trouble(f"pod {name} {how}{detail}", name, container["name"], patience=0 if once else _PATIENCE)
    if status["phase"] == "Failed" and not is_executor:
        return Trouble(f"pod {name} was stopped: {status.get('message') or status.get('reason')}", patience=0)
    if status["phase"] != "Pending" or "containerStatuses" in status:
        return None
    if node := pod["spec"].get("nodeName"):
        if names.label(pod, names.ROLE) == "telegraf":
            return None  # It tolerates every taint, so it is also given nodes that are down.
        return Trouble(f"pod {name} is on node {node}, which does not start it", patience=2 * _PATIENCE)
    if not (scheduled := condition(pod, "PodScheduled")):
        scheduler = pod["spec"].get("schedulerName")
        # Binding a new volume also shows no condition, and may take a cloud some minutes.
        patience = 300.0 if any("persistentVolumeClaim" in each for each in pod["spec"].get("volumes", ())) else 20
        return Trouble(f"pod {name} has not been placed by the scheduler '{scheduler}'", patience=patience)
    if may_wait:
        return None
    message = re.split(r" (no new claims|preemption:)", scheduled.get("message", ""))[0]
    # No autoscaler will help an executor, whose nodes are named. An elastic one may be in the scheduler's back-off.
    patience = _PATIENCE if not is_executor else _PATIENCE + 3 if names.label(pod, names.MAY_WAIT) else 3
    return Trouble(f"pod {name} fits on no node: {message}", patience=300 if "unbound imm" in message else patience)
