"""A local cluster to drive by hand, for measurements and tests that need more than a run gives."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from sharebench.app.application import Application, Jvm
from sharebench.experiments.dataset import Dataset
from sharebench.experiments.processes import ProcessGroup
from sharebench.experiments.targets.local.class_archive import archive_path, making_archive
from sharebench.experiments.targets.local.java import ensure_java
from sharebench.experiments.targets.local.machine import Machine
from sharebench.experiments.targets.local.standalone import Standalone
from sharebench.model.layout import lay_out
from sharebench.model.settings import ClusterSettings, Mechanism
from sharebench.model.spark_properties import spark_properties


def tables_at(scale_factor, names):
    dataset = Dataset(scale_factor)
    return dataset.tables(dataset.ensure(names, lambda *_: None))


@contextmanager
def standalone(apps):
    """Two workers of one core, partitioned among `apps`. Yields the cluster and the first app's properties."""
    java, machine = ensure_java(lambda: None), Machine.detect()
    with making_archive(archive := archive_path(java), java, lambda: None):
        pass
    size, mechanism = machine.cluster(ClusterSettings(nodes=2, cores_per_node=1)), Mechanism(layout="partitioned")
    layout = lay_out(mechanism, size, apps)
    with ProcessGroup() as processes:
        cluster = Standalone(processes, java, archive, processes.scratch / "logs")
        cluster.start(layout, machine.node_cpus(size) if machine.can_pin else [(), ()])
        yield cluster, spark_properties(mechanism, size, layout, cluster.app_properties(0, layout))


@contextmanager
def application(apps, tables):
    """An application in this process. PySpark allows that once."""
    with standalone(apps) as (cluster, properties), tempfile.TemporaryDirectory() as scratch:
        os.environ.update(cluster.environment)
        jvm = Jvm(properties, Path(scratch))
        try:
            jvm.connect()
            opened = Application(jvm)
            opened.open_tables(tables)
            yield opened
            opened.stop()
        finally:
            jvm.process.kill()
            jvm.process.communicate()
