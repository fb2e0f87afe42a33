from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    group = parser.getgroup("cluster", "running the cluster tests on a cluster of your own")
    group.addoption("--kubeconfig", help="Its user must be able to make namespaces.")
    group.addoption("--kube-context")
    group.addoption("--node-selector", metavar="KEY=VALUE", help="Two or more idle nodes.")
    group.addoption("--image", metavar="COMPONENT=NAME", action="append", default=[], help="spark is required.")


@pytest.fixture
def outside_data():
    """Other people's files with known answers, which may not be kept in this repository."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the outside data in ../shared/data")
    return folder
