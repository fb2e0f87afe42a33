import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sharebench.generator.arrivals import Bursty, Constant, Random
from sharebench.generator.generate import SHIPPED_CATALOG, generate, select_pool
from sharebench.generator.queries import resolve
from sharebench.generator.shipped import shipped_workload
from sharebench.model.catalog import Variant, read_catalog
from tests.support import problems_of

CATALOG = {Variant(f"q{number}"): 1000.0 * number for number in range(1, 9)}
apps, seeds, durations = st.integers(1, 5), st.integers(0, 2**64), st.integers(60, 900).map(float)


def starts(workload, app):
    return workload.start_ms[workload.app == app]


@given(apps, seeds, durations, st.floats(1, 60), st.integers(0, 100))
def test_random_has_its_count_within_its_span(apps, seed, duration, intensity, delay):
    workload = generate(CATALOG, Random(apps=apps, duration=duration, intensity=intensity, delay=delay), seed)
    assert np.bincount(workload.app).tolist() == [round(intensity * duration / 60)] * apps
    assert delay * 1000 <= workload.start_ms[0] <= workload.start_ms[-1] <= (delay + duration) * 1000
    assert (np.diff(workload.start_ms) >= 0).all()


@given(apps, seeds, durations, st.floats(0.5, 8), st.integers(0, 10), st.integers(0, 5))
def test_constant_spaces_starts_by_the_expected_duration(apps, seed, duration, intensity, offset, buffer):
    arrivals = Constant(apps=apps, duration=duration, intensity=intensity, offset=offset, buffer=buffer)
    workload = generate(CATALOG, arrivals, seed)
    for app in range(apps):
        own, gaps = starts(workload, app), (workload.duration_ms[workload.app == app] + buffer * 1000) / intensity
        assert own[0] == app * offset * 1000
        assert np.allclose(np.diff(own), gaps[:-1], atol=1.001)
        assert own[-1] <= duration * 1000 <= own[-1] + gaps[-1] + 1


@given(apps, seeds, st.integers(60, 900), st.integers(1, 6), st.integers(0, 20), st.integers(10, 99), st.integers(0, 1))
def test_bursts_come_at_their_times(apps, seed, duration, size, offset, interval, stagger):
    arrivals = Bursty(apps=apps, duration=duration, intensity=size, offset=offset, interval=interval, stagger=stagger)
    workload = generate(CATALOG, arrivals, seed)
    for app in range(apps):
        bursts = range(app * offset, duration, interval)
        assert starts(workload, app).tolist() == [(at + i * stagger) * 1000 for at in bursts for i in range(size)]


@pytest.mark.parametrize("kind", [Random, Constant, Bursty])
def test_the_seed_alone_decides_and_each_app_has_its_own_stream(kind):
    arrivals = kind(duration=600, intensity=4)
    first, other = generate(CATALOG, arrivals, 1), generate(CATALOG, arrivals, 2)
    again = generate(dict(reversed(CATALOG.items())), arrivals, 1)
    assert (first.start_ms.tolist(), first.duration_ms.tolist()) == (
        again.start_ms.tolist(),
        again.duration_ms.tolist(),
    )
    picks = {tuple(each.duration_ms[each.app == app][:20]) for each in (first, other) for app in (0, 1)}
    assert len(picks) == 4


def test_the_window_includes_its_ends():
    arrivals = Random(duration=60, intensity=1, scale=0.1, min_duration=0.3, max_duration=0.7)
    assert [variant.query for variant in select_pool(CATALOG, arrivals)] == ["q3", "q4", "q5", "q6", "q7"]


@pytest.mark.parametrize(
    ("low", "high", "scale", "size"), [(30, 120, 3, 33), (30, 120, 5, 40), (30, 120, 6, 44), (50, 70, 3, 8)]
)
def test_pools_of_the_original_statistics(outside_data, low, high, scale, size):
    catalog = read_catalog(outside_data / "original" / "query-stats.csv")
    arrivals = Random(duration=60, intensity=1, min_duration=low, max_duration=high, scale=scale)
    assert len(select_pool(catalog, arrivals)) == size


@pytest.mark.parametrize(
    "window", [{"min_duration": 50, "max_duration": 60}, {"min_duration": 50}, {"max_duration": 0.1}]
)
def test_an_empty_pool_names_a_scale_that_works(window):
    (problem,) = problems_of(select_pool, CATALOG, Random(duration=60, intensity=1, **window))
    scale = float(re.search(r"--scale (.+)\.$", problem)[1])
    assert select_pool(CATALOG, Random(duration=60, intensity=1, scale=scale, **window))


@pytest.mark.parametrize("kind", [Random, Constant, Bursty])
def test_too_many_queries_are_refused(kind):
    assert "the limit is 10,000,000" in problems_of(generate, CATALOG, kind(duration=1e6, intensity=1e8), 0)[0]


def test_every_variant_of_the_shipped_catalog_resolves(tmp_path):
    catalog = read_catalog(SHIPPED_CATALOG)
    assert {"q1", "q7", "q10", "q12", "q13"} <= {variant.query for variant in catalog}
    assert all(resolve(variant, tmp_path).tables for variant in catalog)


@given(st.integers(1, 6), st.integers(2, 32), st.floats(0.01, 300), seeds)
def test_the_shipped_workload_alternates_at_any_size(apps, cores, scale_factor, seed):
    workload = shipped_workload("bursty-alternating", apps=apps, cores=cores, scale_factor=scale_factor, seed=seed)
    assert workload.app.tolist() == [burst % apps for burst in range(10) for _ in range(4)]
    assert (workload.start_ms / 1000 >= workload.header.lead_in).sum() == 32
    turn = workload.start_ms[4]
    assert (workload.duration_ms <= 1.1 * turn).all()
    assert (workload.duration_ms >= 0.7 * turn).all()


def test_on_two_cores_the_shipped_workload_takes_under_three_minutes():
    workload = shipped_workload("bursty-alternating", apps=2, cores=2, scale_factor=5, seed=0)
    assert workload.expected_seconds < 180
    assert (workload.header.time_scale, workload.header.lead_in) == (0.17, 20.4)
