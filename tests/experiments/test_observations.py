from types import SimpleNamespace

import pytest

from sharebench.experiments.targets.kubernetes import observations
from sharebench.experiments.targets.kubernetes.node_rows import SampledNode
from sharebench.experiments.targets.kubernetes.node_samples import POD_CPU
from sharebench.model.records import Outcome, PodRecord, Timing
from tests.support import reading


def notes_of(pods=(), changes=None, missing=(), host_access=True, **second_node):
    timing = Timing(start_epoch=100.0, drivers=(), ended=10.0, nodes_before=(reading("a"), reading("b", **second_node)))
    records = tuple(PodRecord(uid=role, name=role, role=role, node=node) for role, node in pods)
    outcome = Outcome(failure=None, pods=records, node_changes=changes or {})
    return list(observations.notes(SimpleNamespace(id="r", workers=("a", "b")), timing, outcome, missing, host_access))


NOTES = {
    "containers on one machine": {"boot_id": "boot-a"},
    "unlike processors: EPYC and Xeon": {"processor": "EPYC"},
    "unlike numbers of cores": {"cpus": (0,)},
    "b is the slowest": {"probe": 0.0051},
    "also ran drivers and MinIO.": {"pods": [("minio", "a"), ("driver", "b"), ("influxdb", "spare")]},
    "came or went during r: c.": {"changes": {"c": (50.0, 105.0), "d": (50.0,)}},
    "no access to the host. Other pods may have slowed": {"missing": ["foreign load"], "host_access": False},
    "network, since Telegraf does not find them": {"missing": ["network"]},
}


@pytest.mark.parametrize("text", NOTES)
def test_what_bears_on_a_run_is_noted(text):
    (note,) = notes_of(**NOTES[text])
    assert text in note


def test_an_ordinary_run_has_no_notes():
    pods = [("executor", "a"), ("telegraf", "a"), ("driver", "spare")]
    assert notes_of(pods, changes={"c": (99.0, 111.0)}, probe=0.0049) == []


def test_a_node_without_any_samples_excuses_nothing():
    whole, no_network, silent = (
        SampledNode("a", 1, dict.fromkeys(each)) for each in ([POD_CPU, "bytes_recv"], [POD_CPU], [])
    )
    assert observations.unmeasured([whole, silent], host_access=True) == ()
    assert observations.unmeasured([whole, no_network], host_access=True) == ("network",)
    assert observations.unmeasured([silent], host_access=False) == ("foreign load", "network")
