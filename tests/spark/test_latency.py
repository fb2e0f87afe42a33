"""Waiting counts, and so do queries that go wrong. One job set with one slot runs all these workloads in turn."""

import pytest

from tests.spark.runs import mechanism, raw_events, run, sleeping, workload

pytestmark = pytest.mark.spark

ONE_SLOT = {"spark.executor.cores": 1, "spark.executor.instances": 1}


@pytest.fixture(scope="module")
def in_turn(tmp_path_factory):
    folder = tmp_path_factory.mktemp("latency")
    five = [(0, start, "broken" if start == 1 else "short") for start in range(5)]
    files = [
        workload(folder, [(0, 0, "second")] * 3, "three", second=sleeping(1)),
        workload(folder, [(0, 0, "short")] * 200, "many", short=sleeping(0.05)),
        workload(folder, five, "five", broken="SELECT raise_error('boom') FROM range(1)"),
    ]
    done = run(folder / "out", *files, "-m", mechanism(folder, "partitioned", spark=ONE_SLOT))
    done.by_workload = {result.run.record.planned.workload: result for result in done.results}
    return done


def test_three_queries_of_a_second_on_one_slot_take_one_two_and_three(in_turn):
    result = in_turn.by_workload["three"]
    assert result.judgement.verdict == "valid", result.judgement
    for seconds, latency in enumerate(sorted(query.latency for query in result.run.queries), start=1):
        assert seconds <= latency < seconds + 0.7


def test_two_hundred_queries_due_together_are_all_dispatched(in_turn):
    queries = in_turn.by_workload["many"].run.queries
    assert [query.status for query in queries] == ["ok"] * 200
    # A cap would hold the last back until most had ended. A few may, while a slow machine readies 200 threads.
    last_dispatched = max(query.dispatched for query in queries)
    assert sum(query.finished < last_dispatched for query in queries) < 50


def test_a_failed_query_is_a_row_and_spoils_its_run_alone(in_turn):
    result = in_turn.by_workload["five"]
    assert [query.status for query in result.run.queries] == ["ok", "failed", "ok", "ok", "ok"]
    assert result.judgement.verdict == "spoiled"
    assert "query 1 (broken) of app 0 failed" in result.judgement.reasons[0]
    assert "boom" in result.judgement.reasons[0]
    assert (result.metrics.failed_tasks > 0, in_turn.by_workload["three"].metrics.failed_tasks) == (True, 0)
    assert in_turn.code == 1


def test_the_workloads_share_one_application(in_turn):
    assert len(raw_events(in_turn.folder, in_turn.results[0], 0, "ApplicationStart")) == 1
    assert len({result.run.record.job_set for result in in_turn.results}) == 1


def test_a_hung_query_times_out_and_is_cancelled(tmp_path):
    file = workload(tmp_path, [(0, 0, "hung"), (0, 3, "short")], hung=sleeping(3600), short=sleeping(0.1))
    done = run(
        tmp_path / "out", file, "-m", mechanism(tmp_path, "partitioned", spark=ONE_SLOT, query_timeout=6, warm_up_cap=8)
    )
    (result,) = done.results
    hung, behind = result.run.queries
    assert (hung.status, behind.status) == ("timeout", "ok")  # The second can only have run in the first's slot.
    assert 6 <= hung.latency < 7
    assert (result.judgement.verdict, done.code) == ("overloaded", 0)
