"""The platform's stack: what outlives runs."""

from importlib import metadata

import pulumi
from pulumi_kubernetes.core.v1 import ConfigMap

from sharebench.components.dataset import Dataset, DatasetArgs
from sharebench.components.influxdb import InfluxDB
from sharebench.components.metastore import HiveMetastore
from sharebench.components.minio import MinIO
from sharebench.components.site import Site
from sharebench.components.spark_image import SparkImage
from sharebench.components.telegraf import Telegraf
from sharebench.kube import names
from sharebench.model.platform import PlatformRecord
from sharebench.model.settings import ProjectSettings
from sharebench.model.tpcds import GENERATOR

_PACKAGES = ("sharebench", "pyspark", GENERATOR)


class Platform(pulumi.ComponentResource):
    """All of the components but the job set, wired together. `record` is what a job set needs of them."""

    def __init__(
        self, settings: ProjectSettings, dataset: DatasetArgs, site: Site, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("sharebench:index:Platform", names.PLATFORM_RECORD, opts=opts)
        child = pulumi.ResourceOptions(parent=self)
        self.image = SparkImage("sharebench-spark", settings.image, site, child)
        self.minio = MinIO("sharebench-minio", settings.s3 or settings.minio, site, self.image, child)
        self.metastore = HiveMetastore("sharebench-metastore", settings.metastore, site, self.image, self.minio, child)
        self.influxdb = InfluxDB("sharebench-influxdb", settings.influxdb, site, self.image, child)
        self.telegraf = Telegraf("sharebench-telegraf", settings.telegraf, site, self.influxdb, child)
        self.dataset = Dataset("sharebench-dataset", dataset, site, self.image, self.minio, self.metastore, child)
        self.record = PlatformRecord(
            image=self.image.reference,
            object_store=self.minio.store,
            metastore_uri=self.metastore.uri,
            database=self.dataset.database,
            scale_factor=dataset.scale_factor,
            tables=tuple(sorted(set(dataset.tables))),
            stored_mib=dataset.stored_mib,
            metrics=self.influxdb.store,
            host_access=self.telegraf.host_access,
            versions={name: metadata.version(name) for name in _PACKAGES},
        )
        # Made last, so that a job set finds only a platform that is whole.
        self.config_map = site.declare(
            *(ConfigMap, self, names.PLATFORM_RECORD, {"data": {names.PLATFORM_KEY: self.record.model_dump_json()}}),
            depends_on=[self.image, self.telegraf, self.dataset],
        )
        self.register_outputs({})
