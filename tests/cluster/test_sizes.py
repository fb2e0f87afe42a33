"""Job sets beyond the default limits of Pulumi and Kubernetes."""

import random
from unittest.mock import ANY

import pytest

from sharebench.model.workload import read_workload
from tests.cluster.benches import results_in

pytestmark = [pytest.mark.cluster, pytest.mark.slow]


def collected(bench, stack):
    newest = bench.json("collect", "--list")["results"][-1]["name"]
    bench.cli("collect", newest, "--out", stack, code=ANY)
    return results_in(bench.folder / stack)[stack]


def test_a_workload_of_over_ten_minutes_finishes_under_plain_pulumi(bench):
    bench.mechanism("long", "partitioned", [(0, 0, "nap"), (1, 300, "nap"), (0, 630, "nap")])
    bench.pulumi("stack", "init", "long")
    bench.pulumi_up("long", seconds=1000)
    result = collected(bench, "long")
    assert [query.status for query in result.run.queries] == ["ok"] * 3
    assert result.run.timing.ended > 630


def test_a_hundred_thousand_queries_reach_the_drivers(bench):
    draw = random.Random(1)
    later = sorted(draw.randrange(3600_000, 86_400_000) / 1000 for _ in range(99_998))
    rows = [(0, 0, "nap"), (1, 0, "nap"), *((draw.randrange(2), start, "nap") for start in later)]
    bench.mechanism("many", "partitioned", rows)
    bench.cli("up", "many", "--detach")
    assert sum(len(text) for each in bench.objects("secrets", stack="many") for text in each["data"].values()) > 2**20
    bench.wait_for_progress("many", "QueriesEnded")
    bench.cli("down", "many")

    result = collected(bench, "many")
    assert len(read_workload(bench.folder / "many/runs" / result.run.record.id / "workload.csv")) == 100_000
    for app in (0, 1):
        log = (bench.folder / f"many/job-sets/01-many/logs/driver-{app}.log").read_text()
        assert f"Ready for {sum(row[0] == app for row in rows):,} arrivals" in log


def test_more_apps_than_pulumi_has_threads_do_not_deadlock(bench):
    bench.mechanism("crowd", "elastic", [(app, 0, "nap") for app in range(4)])
    bench.pulumi("stack", "init", "crowd")
    bench.pulumi_up("crowd", "--parallel", "1")
    result = collected(bench, "crowd")
    assert {(query.app, query.status) for query in result.run.queries} == {(app, "ok") for app in range(4)}
