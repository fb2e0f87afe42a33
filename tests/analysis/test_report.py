import base64
import re
from html.parser import HTMLParser

import pytest

from sharebench.analysis.report import render_report
from sharebench.analysis.summary import summarise
from tests.analysis.folders import add_run, new_sweep, query


def with_latencies(*latencies):
    return [query(number, latency) for number, latency in enumerate(latencies)]


def test_statistics_count_from_the_scheduled_time_and_leave_out_the_lead_in(tmp_path):
    sweep = new_sweep(tmp_path, "static")
    measured = [query(number, float(number), lag=0.002, scheduled=10.0) for number in range(1, 22)]
    add_run(sweep, queries=[query(0, 1000.0, scheduled=9.999), *measured], lead_in=10.0)
    (run,) = summarise(sweep).as_json()["runs"]
    figures = [run[name] for name in ("queries", "latency_mean_s", "latency_p95_s", "dispatch_lag_p99_ms")]
    assert figures == pytest.approx([21, 11, 20, 2])


def test_only_a_valid_run_can_be_best_and_one_repetition_proves_nothing(tmp_path):
    sweep = new_sweep(tmp_path, "slow", "quick", "swamped", "broken")
    add_run(sweep, 0, queries=with_latencies(8.0, 10.0))
    add_run(sweep, 1, queries=with_latencies(4.0, 6.0))
    add_run(sweep, 2, queries=[query(0, 1.0), query(1, 2.0, status="timeout")])
    add_run(sweep, 3, queries=[query(0, 1.0), query(1, 0.1, status="failed")])
    summary = summarise(sweep)
    assert summary.comparisons[0].finding == (
        "quick served it best, with a mean latency of 5.00 s against 9.00 s under slow. "
        "Overloaded, and so barred from a win: swamped. Spoiled, and left out: broken. "
        "This is a single repetition, which proves no winner."
    )
    assert "<td>≥ 1.50</td>" in render_report(summary)
    assert not summary.complete


def test_a_near_tie_names_no_best(tmp_path):
    sweep = new_sweep(tmp_path, "static", "shared")
    add_run(sweep, 0, queries=with_latencies(4.0, 4.0))
    add_run(sweep, 1, queries=with_latencies(4.1, 4.1))
    assert summarise(sweep).comparisons[0].finding.startswith("static and shared are too close to tell apart.")


def test_a_run_that_never_started_leaves_the_sweep_incomplete(tmp_path):
    sweep = new_sweep(tmp_path, "static", "shared")
    add_run(sweep, 0)
    assert not summarise(sweep).complete
    assert "w under shared was never started." in summarise(sweep).notes
    add_run(sweep, 1)
    assert summarise(sweep).complete


def test_a_run_that_has_lost_rows_is_no_longer_valid(tmp_path):
    sweep = new_sweep(tmp_path, "static")
    add_run(sweep, verdict="valid").queries.unlink()
    assert summarise(sweep).results[0].judgement.verdict == "spoiled"


def test_the_report_is_whole_offline_and_keeps_names_as_text(tmp_path):
    name = "<script>alert(1)</script>"
    sweep = new_sweep(tmp_path, name, workload=name)
    add_run(sweep, notes=("This system cannot pin processes to cores",))
    page = render_report(summarise(sweep))

    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    assert not {"script", "link", "iframe", "a"} & {tag for tag, _ in tags}
    assert "cannot pin" in page
    images = [attributes["src"].removeprefix("data:image/svg+xml;base64,") for tag, attributes in tags if tag == "img"]
    drawn = "".join(base64.b64decode(image).decode() for image in images)
    assert "<script" not in drawn
    titles = {"Latency (s)", "Queries, from scheduled to finished", "Executors on each node", "CPU busy on each node"}
    assert titles <= set(re.findall(r">([^<]+)</text>", drawn))
