from pathlib import Path
from unittest.mock import ANY

import pytest

from tests.cluster.benches import Access, new_bench
from tests.cluster.rig import pulumi_environment, running_cluster, unavailable


@pytest.fixture(scope="package")
def rig(pytestconfig):
    if pytestconfig.option.kubeconfig:
        pytest.skip("needs a cluster that it may change and break")
    if reason := unavailable():
        pytest.skip(reason)
    with running_cluster() as cluster:
        yield cluster


@pytest.fixture(scope="package")
def access(pytestconfig, request):
    option = pytestconfig.option
    if not option.kubeconfig:
        return Access.to_rig(request.getfixturevalue("rig"), pulumi_environment())
    images = dict(each.split("=", 1) for each in option.image)
    if not (option.kube_context and option.node_selector and "spark" in images):
        pytest.exit("--kubeconfig needs --kube-context, --node-selector and --image spark=NAME", 2)
    return Access(Path(option.kubeconfig).absolute(), option.kube_context, option.node_selector, images)


@pytest.fixture(scope="package")
def platform(access, tmp_path_factory):
    """One that plain Pulumi made."""
    with new_bench(access, tmp_path_factory.mktemp("platform")) as bench:
        bench.pulumi_up("platform", seconds=1200)
        yield bench


@pytest.fixture
def bench(platform):
    yield platform
    platform.cli("down")
    # So that no test finds another's results.
    while any(each["state"] == "uncollected" for each in platform.json("collect", "--list")["results"]):
        platform.cli("collect", code=ANY)


@pytest.fixture
def empty(access, tmp_path):
    with new_bench(access, tmp_path) as bench:
        yield bench
