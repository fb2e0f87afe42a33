import pytest

from benchmarks.runs import stack_file
from sharebench.experiments.targets.local.target import LocalTarget
from sharebench.model.job_set import Share
from sharebench.model.project import Project
from sharebench.planning.job_set_spec import job_set_spec
from sharebench.planning.planner import Request, make_plan
from tests.support import machine, problems_of, written

MECHANISMS = ["static", "dynamic", "shared"]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def plan(tmp_path):
    def make(mechanisms, workloads=(), seed=0, flags=None):
        request = Request(mechanisms, workloads, seed, flags or {})
        return make_plan(Project.find(tmp_path), request, LocalTarget(machine=machine(8, 32)))

    return make


def test_every_mechanism_gets_the_same_workloads_in_the_same_order(tmp_path, plan):
    names = [written(tmp_path / f"{name}.csv", "app,start,query\n1,0,q3\n").name for name in "abcd"]
    job_sets = plan(MECHANISMS, names).job_sets
    assert sorted(job_set.mechanism for job_set in job_sets) == sorted(MECHANISMS)
    (order,) = {tuple(run.source.name for run in job_set.runs) for job_set in job_sets}
    assert sorted(order) == list("abcd")


def test_the_seed_shuffles_mechanisms_and_registration(plan):
    def first(seed):
        job_set = plan(MECHANISMS, seed=seed).job_sets[0]
        return job_set.mechanism, job_set.registration_order

    firsts = [first(seed) for seed in range(12)]
    assert {mechanism for mechanism, _ in firsts} == set(MECHANISMS)
    assert {order for _, order in firsts} == {(0, 1), (1, 0)}
    assert first(3) == firsts[3]


def test_the_plan_says_what_shrinks_and_what_is_left_unused(plan):
    job_sets = {each.mechanism: each for each in plan(MECHANISMS, flags={("cluster", "nodes"): 3}).job_sets}
    assert "static leaves 1 node unused" in job_sets["static"].notes[0]
    assert "Starting an executor" in job_sets["dynamic"].notes[0]
    assert job_sets["dynamic"].settings.mechanism.idle_timeout == 3


def test_the_problems_of_all_workloads_come_at_once(tmp_path, plan):
    written(tmp_path / "mine.sql", "SELECT * FROM store_sale")
    written(tmp_path / "a.csv", "app,start,query\n0,0,q777\n0,0,mine.sql\n")
    problems = problems_of(plan, ["static"], ["a.csv", "bursty-alternate"])
    for problem, suggestion in zip(problems, ["'q77'", "'store_sales'", "'bursty-alternating'"], strict=True):
        assert f"Did you mean {suggestion}?" in problem


def test_mechanisms_on_unlike_clusters_are_not_compared(tmp_path, plan):
    stack_file(tmp_path / "bigger.yaml", mechanism={"layout": "colocated"}, cluster={"nodes": 4})
    (problem,) = problems_of(plan, ["static", "bigger.yaml"], ["bursty-alternating"])
    assert "bigger.yaml: sharebench:cluster differs" in problem


def test_each_app_warms_up_on_its_own_queries_and_elastic_apps_on_their_share(tmp_path, plan):
    written(tmp_path / "w.csv", "app,start,query,range\n0,0,q3\n0,5,q3,d_moy=1\n0,9,q42\n1,2500,q96\n")
    spec, elastic = (job_set_spec(plan([name], ["w.csv"]).job_sets[0], [], [{}, {}]) for name in ("static", "dynamic"))
    assert [[spec.statements[each].query for each in app.later_pass] for app in spec.apps] == [
        ["q3", "q42"] * 2,
        ["q96"] * 3,
    ]
    assert [spec.statements[each].range for each in spec.apps[0].first_pass] == [""] * 4 + ["d_moy=1"]
    assert [(arrival.id, arrival.scheduled) for arrival in spec.runs[0].arrivals[1]] == [(3, 2.5)]
    assert (spec.warm_up_share, elastic.warm_up_share) == (None, Share(apps=2, executors=1))
