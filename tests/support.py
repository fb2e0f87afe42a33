"""What tests of several packages share."""

import os
import subprocess
import time

import pytest

from benchmarks.runs import COMMAND
from sharebench.experiments.targets.local.machine import Machine
from sharebench.model.errors import InputError
from sharebench.model.layout import Cluster

THESIS_CLUSTER = Cluster(nodes=6, cores_per_node=4, heap_per_node_mib=24 * 1024, slots_per_core=2, driver_heap_mib=1024)
SMALL_CLUSTER = Cluster(nodes=2, cores_per_node=1, heap_per_node_mib=2048, slots_per_core=2, driver_heap_mib=1024)


def problems_of(function, *arguments, **keywords):
    with pytest.raises(InputError) as caught:
        function(*arguments, **keywords)
    return caught.value.problems


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def sharebench(*arguments, cwd=None, **environment):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=os.environ | environment, timeout=900)


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def machine(cpus, gib, cores=None):
    return Machine(cores or tuple((cpu,) for cpu in range(cpus)), cpus, gib * 1024, gib * 1024, True, "a processor")
