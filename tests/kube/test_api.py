import json
import socket
from contextlib import ExitStack

import pytest

from sharebench.components.connection import Connection
from sharebench.kube.api import Api, ApiError
from sharebench.model.settings import ProjectSettings
from tests.support import http_server, problems_of, written


@pytest.fixture(autouse=True)
def kubeconfig(tmp_path, monkeypatch):
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
    return tmp_path / "config"


@pytest.fixture
def served(kubeconfig):
    def serve(answer):
        server = servers.enter_context(http_server(answer))
        with_contexts(kubeconfig, lab=server.url)
        return Api.of_context("lab", "bench"), server.requests

    with ExitStack() as servers:
        yield serve


def with_contexts(file, **urls):
    """The first is the current one."""
    config = {
        "current-context": next(iter(urls)),
        "clusters": [{"name": name, "cluster": {"server": url}} for name, url in urls.items()],
        "users": [{"name": name, "user": {"token": f"token-of-{name}"}} for name in urls],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": "x"}} for name in urls],
    }
    written(file, json.dumps(config))


def error_of(function, *arguments):
    with pytest.raises(ApiError) as caught:
        function(*arguments)
    return caught.value.status, str(caught.value)


def test_the_current_context_is_never_used(kubeconfig):
    with http_server(lambda _: (200, {})) as current, http_server(lambda _: (200, {"kind": "Job"})) as named:
        with_contexts(kubeconfig, production=current.url, lab=named.url)
        before = kubeconfig.read_bytes()
        assert Api.of_context("lab", "bench").get("jobs", "j") == {"kind": "Job"}
        assert "has no context 'lap'. Did you mean 'lab'?" in problems_of(Api.of_context, "lap", "bench")[0]
        assert "has no context ''" in problems_of(Api.of_context, "", "bench")[0]
        assert "never used unasked" in problems_of(Connection.to, ProjectSettings())[0]
    (request,) = named.requests
    assert request.path == "/apis/batch/v1/namespaces/bench/jobs/j"
    assert request.headers["Authorization"] == "Bearer token-of-lab"
    assert (current.requests, kubeconfig.read_bytes()) == ([], before)


def test_a_missing_or_broken_kubeconfig_is_named_and_never_quoted(kubeconfig):
    assert "Set KUBECONFIG" in problems_of(Api.of_context, "lab", "bench")[0]
    written(kubeconfig, "users: [token: hunter2: {")
    assert problems_of(Api.of_context, "lab", "bench") == (f"{kubeconfig}: is not valid YAML.",)


def test_a_list_is_read_to_its_last_page(served):
    pages = {None: ([1, 2], "a+/="), "a+/=": ([], "b"), "b": ([3], "")}

    def answer(request):
        items, more = pages[request.query.get("continue")]
        return 200, {"items": items, "metadata": {"continue": more}}

    api, requests = served(answer)
    assert api.find("pods", "a=b,c=d", "status.phase!=Failed", everywhere=True) == [1, 2, 3]
    assert {(each.path, each.query["labelSelector"], each.query["fieldSelector"]) for each in requests} == {
        ("/api/v1/pods", "a=b,c=d", "status.phase!=Failed")
    }


def test_only_what_is_missing_counts_as_absent(served):
    answers = {"gone": (404, {"message": "not found"}), "theirs": (403, {"message": "forbidden"}), "x": (502, "<p>")}
    api, _ = served(lambda request: answers[request.path.rpartition("/")[2]])
    assert api.get("pods", "gone") is None
    assert error_of(api.get, "pods", "theirs") == (403, "context 'lab': forbidden")
    assert error_of(api.get, "pods", "x") == (502, "context 'lab': 502 Bad Gateway")
    assert "has no Secret 'gone'" in problems_of(api.secret, "gone")[0]


def test_a_watch_ends_when_the_server_says_that_it_has_expired(served):
    events = [{"type": kind, "object": {"n": n}} for n, kind in enumerate(["ADDED", "DELETED", "ERROR", "ADDED"])]
    api, _ = served(lambda _: (200, "".join(json.dumps(each) + "\n" for each in events)))
    assert list(api.watch("pods", "")) == [("ADDED", {"n": 0}), ("DELETED", {"n": 1})]


def test_a_server_that_cannot_be_reached_is_named(kubeconfig):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with_contexts(kubeconfig, lab=(url := f"http://127.0.0.1:{deaf.getsockname()[1]}"))
        status, problem = error_of(Api.of_context("lab", "bench").version)
    assert status == 0
    assert problem.startswith(f"context 'lab': {url} cannot be reached")
