"""Results in the object store. Each is the folder of one job set, as its coordinator wrote it."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial

from sharebench.components.connection import Connection
from sharebench.experiments.targets.kubernetes import observations
from sharebench.experiments.targets.kubernetes.node_rows import Owner, SampledNode, node_rows
from sharebench.experiments.targets.kubernetes.node_samples import NodeMetrics
from sharebench.kube.api import unless
from sharebench.kube.object_store import ENDED, RemoteFolder
from sharebench.kube.tasks import INFLUX_TOKEN
from sharebench.kube.tunnel import reachable
from sharebench.model.errors import InputError
from sharebench.model.records import NodeReading, Outcome
from sharebench.model.rows import QueryRow, append_rows, read_rows
from sharebench.model.store import SWEEP_RECORD, RunFolder, SweepFolder

_COLLECTED = "collected"
_MARGIN_SECONDS = 5.0
_FLUSH_PATIENCE = 10.0
_THREADS = 4


@dataclass(frozen=True)
class Result:
    name: str  # It begins with its time, so results sort by it.
    files: dict[str, int]

    @property
    def is_collected(self) -> bool:
        return _COLLECTED in self.files

    @property
    def has_ended(self) -> bool:
        return ENDED in self.files

    @property
    def stack(self) -> str:
        return self.name.split("-", 4)[4].rpartition("-")[0]


class Results:
    def __init__(self, connection: Connection, tunnels: ExitStack) -> None:
        self._api, self._platform, self._tunnels = connection.api, connection.platform(), tunnels
        store = self._platform.object_store
        keys = self._api.secret(store.results_secret) if store.results_secret else {}
        self.store = RemoteFolder(
            store.results, keys, tunnels.enter_context(reachable(self._api, store.results.endpoint))
        )

    def all(self, only: str = "") -> list[Result]:
        """Oldest first."""
        folders: dict[str, dict[str, int]] = {}
        for key, size in self.store.sizes(f"{only}/" if only else "").items():
            name, _, file = key.partition("/")
            if {"", ".", ".."} & set(key.split("/")):
                raise InputError(f"{self.store.place / key} is no file that ShareBench wrote. Delete it.")
            folders.setdefault(name, {})[file] = size
        return [Result(name, files) for name, files in sorted(folders.items()) if SWEEP_RECORD in files]

    def read(self, result: Result, file: str) -> bytes:
        return self.store.read(f"{result.name}/{file}")

    def fetch(self, result: Result, folder: SweepFolder) -> None:
        """Its runs and logs, and their nodes' metrics."""
        files = [file for file in result.files if file.startswith(("runs/", "job-sets/"))]
        with ThreadPoolExecutor(_THREADS) as pool:
            list(pool.map(lambda file: self.store.download(f"{result.name}/{file}", folder.path / file), files))
        store = self._platform.metrics
        url = self._tunnels.enter_context(reachable(self._api, store.url)) or store.url
        with closing(NodeMetrics(store, url, self._api.secret(store.read_secret)[INFLUX_TOKEN])) as metrics:
            for run in folder.runs():
                if f"runs/{run.path.name}/timing.json" in files:
                    self._add_nodes(run, folder.job_set(run.read_record().job_set).read_outcome(), metrics)

    def mark_collected(self, result: Result) -> None:
        self.store.write(f"{result.name}/{_COLLECTED}", b"")

    def _add_nodes(self, run: RunFolder, outcome: Outcome | None, metrics: NodeMetrics) -> None:
        record, timing, host_access = run.read_record(), run.read_timing(), self._platform.host_access
        assert timing is not None
        seconds = timing.ended or max((query.finished for query in read_rows(run.queries, QueryRow)), default=1.0)
        sample = partial(_sampled, metrics, timing.start_epoch, timing.start_epoch + seconds)
        with ThreadPoolExecutor(_THREADS) as pool:
            nodes = list(pool.map(sample, timing.nodes_before))
        run.nodes.unlink(missing_ok=True)
        rows = node_rows(nodes, self._owners(outcome), record.cluster.cores_per_node, timing.start_epoch, seconds)
        append_rows(run.nodes, rows)
        missing = observations.unmeasured(nodes, host_access)
        notes = (*record.notes, *observations.notes(record, timing, outcome, missing, host_access))
        run.update_record(hardware=observations.hardware(timing.nodes_before), unmeasured=missing, notes=notes)

    def _owners(self, outcome: Outcome | None) -> dict[str, Owner]:
        owners: dict[str, Owner] = {}
        with unless(403):
            for pod in self._api.in_namespace("kube-system").find("pods"):
                # A static pod runs under the hash of its file.
                uid = pod["metadata"].get("annotations", {}).get("kubernetes.io/config.hash", pod["metadata"]["uid"])
                owners[uid] = "harness"
        for each in outcome.pods if outcome else ():
            owners[each.uid] = "executor" if each.role == "executor" else "harness"
        return owners


def _sampled(metrics: NodeMetrics, since: float, until: float, node: NodeReading) -> SampledNode:
    """Telegraf sends every few seconds, so the end of a run that has just ended is waited for."""
    deadline = time.monotonic() + _FLUSH_PATIENCE
    while True:
        sampled = SampledNode(
            node.name, len(node.cpus), metrics.samples(node, since - _MARGIN_SECONDS, until + _MARGIN_SECONDS)
        )
        if sampled.span[1] >= until or time.monotonic() > deadline:
            return sampled
        time.sleep(0.5)


@contextmanager
def open_results(connection: Connection) -> Iterator[Results]:
    with ExitStack() as tunnels:
        yield Results(connection, tunnels)


def finished(results: list[Result], connection: Connection) -> list[Result]:
    """Without the one that a running job set is still writing."""
    running = set(connection.running_job_sets())
    latest = {result.stack: result for result in results}
    return [each for each in results if each.has_ended or each.stack not in running or latest[each.stack] != each]
