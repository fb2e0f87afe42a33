"""TPC-DS in the object store, and in the metastore."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import metadata

import pulumi

from sharebench.components.access import account, s3_keys
from sharebench.components.demands import REGISTER, generator_demand
from sharebench.components.metastore import HiveMetastore
from sharebench.components.minio import MinIO
from sharebench.components.shapes import repeatable_job
from sharebench.components.site import Site, container, program, spread, variables
from sharebench.components.spark_image import SparkImage
from sharebench.kube import names
from sharebench.kube.api import Json
from sharebench.kube.demand import Demand
from sharebench.kube.tasks import JAVA_OPTIONS, DatasetTask, catalog_properties
from sharebench.model.java_options import LIGHT_JVM, quoted
from sharebench.model.tpcds import GENERATOR, TABLES, estimated_mebibytes

_MOST_PODS = 64
_SLOWEST_MEBIBYTES_A_SECOND = 2


@dataclass(frozen=True)
class DatasetArgs:
    scale_factor: float
    tables: tuple[str, ...] = tuple(TABLES)
    pods: int = 1
    cores_per_pod: int = 1
    earlier_mib: Mapping[str, int] = field(default_factory=dict)  # What the store holds already, as `stored_mib`.

    @property
    def stored_mib(self) -> dict[str, int]:
        """Estimates by scale factor. Earlier data is kept, and shares MinIO's volume with the results."""
        key = f"{self.scale_factor:g}"
        return {**self.earlier_mib, key: max(round(self.mebibytes), self.earlier_mib.get(key, 0))}

    @property
    def mebibytes(self) -> float:
        return sum(estimated_mebibytes(table, self.scale_factor) for table in self.tables)


class Dataset(pulumi.ComponentResource):
    """Each scale factor has a folder and a database of its own, and no file that is there is made again."""

    def __init__(
        self,
        name: str,
        settings: DatasetArgs,
        site: Site,
        image: SparkImage,
        minio: MinIO,
        metastore: HiveMetastore,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("sharebench:index:Dataset", name, opts=opts)
        store = minio.store
        self.place = store.data / f"tpcds-{metadata.version(GENERATOR)}" / f"scale-{settings.scale_factor:g}"
        self.database = f"tpcds_{names.digest(str(self.place))}"
        task = DatasetTask(
            place=self.place,
            scale_factor=settings.scale_factor,
            tables=tuple(sorted(set(settings.tables))),
            pods=min(settings.pods, _MOST_PODS),
            database=self.database,
            spark_properties={
                **catalog_properties(store, metastore.uri),
                "spark.master": "local[1]",
                "spark.driver.memory": "512m",
                "spark.driver.defaultJavaOptions": quoted([*JAVA_OPTIONS, *LIGHT_JVM]),
                "spark.sql.warehouse.dir": metastore.warehouse,
                "spark.ui.enabled": "false",
            },
        )
        identity = account(site, self, name, store)

        def job_container(job: str, demand: Demand, secret: str | None) -> Json:
            command = program("pods.dataset", job, task.model_dump_json(), "$(JOB_COMPLETION_INDEX)")
            loopback = variables({"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"})
            return container(job, image.reference, command, demand, env=[*loopback, *s3_keys(secret)])

        on_workers = {
            "nodeSelector": site.settings.node_selector,
            "topologySpreadConstraints": spread(site.labels("dataset"), strictly=False),
        }
        self.generate = repeatable_job(
            *(site, self, f"{name}-generate", "dataset"),
            job_container("generate", generator_demand(settings.cores_per_pod), store.write_data_secret),
            {**on_workers, **identity.pod_spec},
            depends_on=[minio, *identity.resources, *image.pushed],
            pods=task.pods,
            seconds=1800 + round(settings.mebibytes / task.pods / _SLOWEST_MEBIBYTES_A_SECOND),
        )
        self.register = repeatable_job(
            *(site, self, f"{name}-register", "dataset"),
            job_container("register", REGISTER, store.read_data_secret),
            {**site.aside, **identity.pod_spec},
            depends_on=[self.generate, metastore],
        )
        self.register_outputs({"database": self.database})
