import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sharebench.experiments.targets.kubernetes.node_rows import SampledNode, node_rows
from sharebench.experiments.targets.kubernetes.node_samples import POD_CPU, Series
from sharebench.model.files import MIB

START = 1_000_000.0
TIMES = np.arange(-3.0, 10.0)
OWNERS = {"spark": "executor", "driver": "harness"}
SYSTEM = 0.15 + 0.02 * 4


def counter(rate, times=TIMES, before=5000.0):
    return Series(START + times, before + rate * (times - times[0]))


def sampled(busy, name="a", cpus=4, times=TIMES, pods=None, **rates):
    """Each of `pods` is a steady number of cores, or a counter."""
    samples = {field: {"": counter(rate, times)} for field, rate in {"time_active": busy, **rates}.items()}
    samples["used"] = {"": counter(0, times, before=512 * MIB)}
    if pods:
        samples[POD_CPU] = {
            uid: use if isinstance(use, Series) else counter(use, times, 50) for uid, use in pods.items()
        }
    return SampledNode(name, cpus, samples)


def rows_of(*nodes, of="all", seconds=6.0):
    return [row for row in node_rows(nodes, OWNERS, 4, START, seconds) if row.node == of]


def shares(row):
    return row.busy_cores, row.executor_cores, row.harness_cores, row.foreign_cores


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (sampled(2.6, pods={"spark": 2, "driver": 0.5}), (2.6, 2, 0.6, 0)),
        (sampled(3, pods={"spark": 2, "web": 1}), (3, 2, 0, 1)),
        (sampled(3, pods={"spark": 2}), (3, 2, SYSTEM, 1 - SYSTEM)),
        (sampled(2.1, pods={"spark": 2}, time_steal=0.1), (2.1, 2, 0, 0.1)),
        (sampled(3, pods={"spark": 2}, time_iowait=1), (2, 2, 0, 0)),
        (sampled(5.5, cpus=5, pods={"spark": 4, "web": 1.5}), (5.5, 4, 0, 0.5)),
    ],
    ids=["ours alone", "another pod", "a hog outside pods", "steal", "waiting for the disk", "a spare core"],
)
def test_cpu_time_goes_to_those_who_used_it(node, expected):
    assert list(map(shares, rows_of(node))) == [pytest.approx(expected, abs=1e-6)] * 6


def test_nodes_are_summed_and_the_last_row_ends_with_the_run():
    nodes = [sampled(1, name, pods={"spark": 1}, read_bytes=2 * MIB, bytes_sent=3 * MIB) for name in "ab"]
    rows = rows_of(*nodes, seconds=2.5)
    assert [(row.time, row.interval) for row in rows] == [(1, 1), (2, 1), (2.5, 0.5)]
    assert {(row.cores, row.executor_cores, row.memory_mib, row.disk_read_mib_s, row.sent_mib_s) for row in rows} == {
        (8, 2, 1024, 4, 6)
    }
    assert shares(rows_of(*nodes, of="b")[0]) == (1, 1, 0, 0)


def test_a_pod_that_lives_for_a_part_of_the_run_counts_from_nothing():
    spark = counter(1, np.array([3.0, 4.0]), before=0.5)
    node = sampled(0, pods={"spark": spark})
    node.samples["time_active"][""] = Series(START + TIMES, 5000 + np.interp(TIMES, [2, 3, 4], [0, 0.5, 1.5]))
    assert list(map(shares, rows_of(node))) == [(use, use, 0, 0) for use in (0, 0, 0.5, 1, 0, 0)]


def test_lost_samples_lose_no_time():
    node = sampled(2, times=np.array([-1.0, 0.0, 5.0, 7.0]), pods={"spark": 1, "web": 1})
    assert list(map(shares, rows_of(node))) == [(2, 1, 0, 1)] * 6


def test_no_row_is_made_up_beyond_a_nodes_samples():
    nodes = sampled(1), sampled(1, "b", times=np.arange(0.5, 5))
    times = {name: [row.time for row in rows_of(*nodes, of=name)] for name in ("a", "b", "all")}
    assert times == {"a": [1, 2, 3, 4, 5, 6], "b": [2, 3, 4], "all": [2, 3, 4]}


def test_what_a_node_did_before_its_first_sample_is_no_foreign_load():
    node = sampled(2, times=np.arange(0.5, 9), pods={"spark": 2})
    assert [row.foreign_cores for row in rows_of(node)] == pytest.approx([0] * 5)


def test_a_node_without_samples_leaves_no_total():
    rows = node_rows([sampled(1, pods={"spark": 1}), SampledNode("b", 4, {})], OWNERS, 4, START, 3.0)
    assert [row.node for row in rows] == ["a"] * 3


def test_without_host_access_nothing_is_claimed_of_pods_or_the_network():
    row = rows_of(sampled(3), sampled(1, "b", pods={"spark": 1}, bytes_recv=MIB))[0]
    assert (*shares(row), row.received_mib_s) == (4, None, None, None, None)


def test_a_counter_that_is_reset_gives_no_negative_use():
    node = sampled(1)
    node.samples["time_active"][""].values[TIMES >= 3] -= 5000
    assert [row.busy_cores for row in rows_of(node)] == [1, 1, 0, 1, 1, 1]


@given(st.lists(st.tuples(*[st.floats(0, 1)] * 5), min_size=1, max_size=12))
def test_cpu_seconds_are_conserved(seconds):
    times = START + np.arange(len(seconds) + 1.0)
    spark, driver, web, outside, steal = so_far = 100 + np.cumsum([(0,) * 5, *seconds], axis=0).T
    samples = {
        "time_active": {"": Series(times, so_far.sum(axis=0))},
        "time_steal": {"": Series(times, steal)},
        POD_CPU: {"spark": Series(times, spark), "driver": Series(times, driver), "web": Series(times, web)},
    }
    rows = rows_of(SampledNode("a", 4, samples), seconds=float(len(seconds)))
    busy, executor, harness, foreign = np.sum(list(map(shares, rows)), axis=0)
    assert (busy, executor) == pytest.approx((np.sum(seconds), spark[-1] - 100), abs=1e-6)
    assert executor + harness + foreign == pytest.approx(busy, abs=1e-6)
    least = web[-1] + steal[-1] - 200
    assert least - 1e-6 <= foreign <= least + outside[-1] - 100 + 1e-6
