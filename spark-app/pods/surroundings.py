"""The pods and nodes around a coordinator on Kubernetes."""

import asyncio
import itertools
import json
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from sharebench.app.remote import JobSetError
from sharebench.kube import names
from sharebench.kube.api import Api, ApiError, Json
from sharebench.kube.survey import is_ready
from sharebench.kube.tasks import CoordinatorTask
from sharebench.kube.troubles import LAST_LINES, Troubles
from sharebench.model.records import NodeReading, Outcome, PodRecord
from sharebench.model.words import counted, listed

_AGENT_PATIENCE = 30.0
_PULL_PATIENCE = 600.0  # For a new node to pull the image. A pull that fails is reported at once.
_ANSWER_SECONDS = 10.0
_NODE_ROLES = ("agent", "telegraf")


class PodSurroundings:
    def __init__(self, api: Api, task: CoordinatorTask) -> None:
        self._api, self._task = api, task
        self._pods: dict[str, Json] = {}
        self._seen: dict[str, PodRecord] = {}
        self._agent_is_ready: dict[str, bool] = {}
        self._node_changes: dict[str, list[float]] = defaultdict(list)
        self.failed_executor = ""  # The last one's name and last lines, since Spark deletes its pod.
        self._list()
        self._node_changes.clear()
        threading.Thread(target=self._watch, daemon=True).start()

    def outcome(self, failure: str | None) -> Outcome:
        changes = {node: tuple(times) for node, times in list(self._node_changes.items())}
        return Outcome(failure=failure, pods=tuple(self._seen.copy().values()), node_changes=changes)

    def pods(self, role: names.Role) -> list[Json]:
        return [pod for pod in self._pods.copy().values() if names.label(pod, names.ROLE) == role]

    def drivers(self) -> dict[int, str]:
        indexed = "batch.kubernetes.io/job-completion-index"
        return {int(pod["metadata"]["annotations"][indexed]): pod["metadata"]["name"] for pod in self.pods("driver")}

    async def guard(self) -> None:
        troubles, all_drivers_made = Troubles(self._api), False
        while True:
            await asyncio.sleep(1)
            with suppress(ApiError):  # A run does not need the API server at every moment.
                job = None if all_drivers_made else await asyncio.to_thread(self._drivers_job)
                all_drivers_made |= job is not None and len(self.drivers()) >= job["spec"]["parallelism"]
                pods = list(filter(self._is_needed, self._pods.copy().values()))
                if trouble := await asyncio.to_thread(next, troubles.lasting(pods, [job] if job else []), None):
                    raise JobSetError(trouble.cause, last_lines=troubles.last_lines(trouble))

    async def require_nodes(self) -> Sequence[NodeReading]:
        """An agent that answers proves that its node has the image."""
        began = time.monotonic()
        while True:
            readings = await self.read_nodes()
            sampled = {pod["spec"]["nodeName"] for pod in self.pods("telegraf") if is_ready(pod)}
            if not (missing := set(self._task.workers) - (sampled & {each.name for each in readings})):
                _check_apart(readings)
                _check_cores(readings, self._task)
                return readings
            starting = {pod["spec"].get("nodeName") for pod in self.pods("agent") if not is_ready(pod)}
            if time.monotonic() - began > (_PULL_PATIENCE if missing <= starting else _AGENT_PATIENCE):
                raise JobSetError(f"the platform's agent or Telegraf does not answer on {listed(sorted(missing))}")
            await asyncio.sleep(1)

    async def read_nodes(self) -> Sequence[NodeReading]:
        agents = {pod["spec"]["nodeName"]: pod["status"]["podIP"] for pod in self.pods("agent") if is_ready(pod)}
        asked = (_ask(node, agents[node]) for node in self._task.workers if node in agents)
        return list(filter(None, await asyncio.gather(*asked)))

    def _drivers_job(self) -> Json | None:
        return self._api.get("jobs", f"{self._task.job_set}-drivers")

    def _is_needed(self, pod: Json) -> bool:
        if names.label(pod, names.ROLE) in _NODE_ROLES:
            return pod["spec"].get("nodeName") in self._task.workers and pod["status"]["phase"] == "Pending"
        return names.label(pod, names.JOB_SET) == self._task.job_set

    def _watch(self) -> None:
        while True:
            with suppress(ApiError):
                for change, pod in self._api.watch("pods", names.selector()):
                    self._note(pod, is_gone=change == "DELETED")
            time.sleep(1)
            with suppress(ApiError):
                self._list()

    def _list(self) -> None:
        found = {pod["metadata"]["uid"]: pod for pod in self._api.find("pods", names.selector())}
        for uid, pod in (self._pods | found).items():
            self._note(pod, is_gone=uid not in found)

    def _note(self, pod: Json, is_gone: bool) -> None:
        if names.label(pod, names.JOB_SET) not in ("", self._task.job_set):
            return  # Another job set is foreign load.
        uid, role, node = pod["metadata"]["uid"], names.label(pod, names.ROLE), pod["spec"].get("nodeName")
        self._pods[uid] = pod
        if is_gone:
            del self._pods[uid]
        if role == "executor" and pod["status"]["phase"] == "Failed" and "deletionTimestamp" not in pod["metadata"]:
            for ended in (each["state"].get("terminated", {}) for each in pod["status"].get("containerStatuses", ())):
                lines = "\n".join(ended.get("message", "").splitlines()[-LAST_LINES:])
                self.failed_executor = (
                    f"Before that, {pod['metadata']['name']} failed ({ended.get('reason')}):\n{lines}"
                )
        if node and pod["status"]["phase"] != "Succeeded":
            self._seen[uid] = PodRecord(uid=uid, name=pod["metadata"]["name"], role=role, node=node)
        if (
            node
            and role == "agent"
            and (ready := is_ready(pod) and not is_gone) != self._agent_is_ready.get(node, False)
        ):
            self._agent_is_ready[node] = ready
            self._node_changes[node].append(time.time())


async def _ask(node: str, address: str) -> NodeReading | None:
    with suppress(OSError, ValueError):
        async with asyncio.timeout(_ANSWER_SECONDS):
            reader, writer = await asyncio.open_connection(address, names.AGENT_PORT)
            try:
                offset = float(await reader.readline()) - time.time()
                facts = {**json.loads(await reader.read()), "name": node, "clock_offset": offset}
                return NodeReading.model_validate(facts, strict=False)
            finally:
                writer.close()
    return None


def _check_apart(readings: Sequence[NodeReading]) -> None:
    """Where nodes are containers on the same cores, an idle node's cores serve the others, and static is not static."""
    for one, other in itertools.combinations(readings, 2):
        if one.boot_id == other.boot_id and set(one.cpus) & set(other.cpus):
            raise JobSetError(
                f"the nodes {one.name} and {other.name} run on the same cores of one machine. Give each its own, "
                "as with `docker update --cpuset-cpus`, and set sharebench:cluster.cores_per_node"
            )


def _check_cores(readings: Sequence[NodeReading], task: CoordinatorTask) -> None:
    """Limits hold for a pod and not for a node, so several executors together could use more than the node's share."""
    smallest = min(readings, key=lambda reading: len(reading.cpus))
    cores = len(smallest.cpus)
    if cores < task.cores_per_node or (cores > task.cores_per_node and task.executors_per_node > 1):
        raise JobSetError(
            f"pods on {smallest.name} can use {counted(cores, 'core')}, and the plan is for {task.cores_per_node}. "
            f"Set sharebench:cluster.cores_per_node to {cores}"
        )
