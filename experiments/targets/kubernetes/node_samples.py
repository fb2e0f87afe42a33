"""Telegraf's samples of a node, from InfluxDB."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import urllib3
from influxdb_client import Dialect, InfluxDBClient
from influxdb_client.client.exceptions import InfluxDBError
from numpy.typing import NDArray

from sharebench.model.errors import InputError
from sharebench.model.platform import MetricsStore
from sharebench.model.records import NodeReading

_TAGS = ("cpu", "name", "interface", "path")  # Each measurement has at most one.
_POD = re.compile(r"pod([0-9a-f_-]{32,36})(\.slice)?$")
_POD_SECONDS = {"cpu.stat.usage_usec": 1e-6, "cpuacct.usage": 1e-9}
POD_CPU = "pod_cpu"


@dataclass(frozen=True)
class Series:
    times: NDArray[np.float64]  # On the coordinator's wall clock.
    values: NDArray[np.float64]


Samples = dict[str, dict[str, Series]]
"""By Telegraf's field, then by CPU, disk or interface. POD_CPU has CPU seconds by each pod's uid."""


class NodeMetrics:
    def __init__(self, store: MetricsStore, url: str, token: str) -> None:
        self._bucket = store.bucket
        self._client: Any = InfluxDBClient(url, token, org=store.organisation, timeout=120_000, enable_gzip=True)

    def close(self) -> None:
        self._client.close()

    def samples(self, node: NodeReading, since: float, until: float) -> Samples:
        # A node that is a container sees its whole machine's CPUs.
        cpus = ["-total"] if len(node.cpus) == node.machine_cpus else node.cpus
        start, stop = (round((time + node.clock_offset) * 1e9) for time in (since, until))
        query = f"""
            from(bucket: {json.dumps(self._bucket)})
            |> range(start: time(v: {start}), stop: time(v: {stop}))
            |> filter(fn: (r) => r.node == {json.dumps(node.name)})
            |> filter(fn: (r) => r._measurement != "cpu" or r.cpu =~ /^cpu({"|".join(map(str, cpus))})$/)
            |> keep(columns: {json.dumps(["_time", "_value", "_field", *_TAGS])})
        """
        points: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        header: list[str] = []
        try:
            for cells in self._client.query_api().query_csv(query, dialect=Dialect(header=True, annotations=[])):
                if cells[1] in ("result", "error"):
                    header = cells
                    continue
                if error := (row := dict(zip(header, cells, strict=True))).get("error"):
                    raise InputError(f"InfluxDB gave no metrics of {node.name}: {error}")
                tag = next((row[tag] for tag in _TAGS if tag in row), "")
                points[row["_field"], tag].append((row["_time"].removesuffix("Z"), row["_value"]))
        except (InfluxDBError, urllib3.exceptions.HTTPError) as error:
            raise InputError(f"InfluxDB gave no metrics of {node.name}: {getattr(error, 'message', error)}") from None
        return _as_series(points, node.clock_offset)


def _as_series(points: dict[tuple[str, str], list[tuple[str, str]]], clock_offset: float) -> Samples:
    samples: Samples = defaultdict(dict)
    for (field, tag), pairs in points.items():
        stamps, texts = zip(*pairs, strict=True)
        times = np.array(stamps, "datetime64[ms]").astype(np.int64) / 1000 - clock_offset
        values = np.array(texts, np.float64)
        if field not in _POD_SECONDS:
            samples[field][tag] = Series(times, values)
        elif pod := _POD.search(tag):  # systemd spells a uid with underscores.
            samples[POD_CPU][pod[1].replace("_", "-")] = Series(times, values * _POD_SECONDS[field])
    return dict(samples)
