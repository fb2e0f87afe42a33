import pytest

from sharebench.experiments.targets.local.machine import Machine


@pytest.fixture(autouse=True, scope="session")
def two_cores():
    if Machine.detect().usable_cpus < 2:
        pytest.skip("needs two cores, for two workers")
