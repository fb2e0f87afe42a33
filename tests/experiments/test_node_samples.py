import json
from contextlib import closing

import pytest

from sharebench.experiments.targets.kubernetes.node_samples import POD_CPU, NodeMetrics
from sharebench.model.platform import MetricsStore
from tests.support import http_server, problems_of, reading

UID, HASH = "0a1b2c3d-1111-2222-3333-444455556666", "0123456789abcdef" * 2
SYSTEMD = UID.replace("-", "_")
V1, V2 = ("cpuacct.usage", 2_500_000_000), ("cpu.stat.usage_usec", 2_500_000)


def table(tag, *rows):
    lines = [f",_result,0,1970-01-01T00:{time}Z,{value},{field},{name}" for time, field, value, name in rows]
    return "\r\n".join([f",result,table,_time,_value,_field,{tag}", *lines, "", ""])


def fetched(body, status=200, **node):
    with http_server(lambda _: (status, body)) as server:
        store = MetricsStore(url=server.url, organisation="o", bucket="nodes", write_secret="w", read_secret="r")
        with closing(NodeMetrics(store, server.url, "token")) as metrics:
            return metrics.samples(reading("a", **node), 10, 20), json.loads(server.requests[0].body)["query"]


@pytest.mark.parametrize(
    ("counter", "path", "uid"),
    [
        (V1, f"cpuacct/kubepods/burstable/pod{UID}", UID),
        (V2, f"kubepods/pod{UID}", UID),
        (V2, f"kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{SYSTEMD}.slice", UID),
        (V2, f"kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod{SYSTEMD}.slice", UID),
        (V2, f"kubepods.slice/kubepods-pod{HASH}.slice", HASH),
        (V2, f"kubepods/pod{UID}/{HASH}{HASH}", None),
        (V2, "kubepods.slice/kubepods-besteffort.slice", None),
    ],
    ids=["v1", "v2", "systemd", "kind", "static pod", "a container", "a class of pods"],
)
def test_a_pod_is_known_by_its_cgroup(counter, path, uid):
    samples, _ = fetched(table("path", ("00:12", *counter, f"/host/cgroup/{path}")))
    found = {name: series.values.tolist() for name, series in samples.get(POD_CPU, {}).items()}
    assert found == ({uid: [pytest.approx(2.5)]} if uid else {})


def test_samples_are_of_the_nodes_own_cpus_and_on_the_coordinators_clock():
    cpu = table("cpu", ("01:50.25", "time_active", 7, "cpu2"), ("01:51", "time_active", 8, "cpu2"))
    disk = table("name", ("01:50", "read_bytes", 1, "sda"))
    samples, query = fetched(cpu + disk, cpus=(2, 3), machine_cpus=8, clock_offset=100.0)
    series = samples["time_active"]["cpu2"]
    assert (series.times.tolist(), series.values.tolist()) == ([10.25, 11], [7, 8])
    assert list(samples["read_bytes"]) == ["sda"]
    assert "start: time(v: 110000000000), stop: time(v: 120000000000)" in query
    assert "/^cpu(2|3)$/" in query
    assert "/^cpu(-total)$/" in fetched("\r\n")[1]


@pytest.mark.parametrize(
    ("body", "status"), [({"message": "the cause"}, 401), (",error,reference\r\n,the cause,\r\n", 200)]
)
def test_a_refusal_is_never_taken_for_an_idle_node(body, status):
    assert problems_of(fetched, body, status) == ("InfluxDB gave no metrics of a: the cause",)
