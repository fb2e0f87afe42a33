"""Hive's metastore, through which drivers find the tables."""

import pulumi
from pulumi_kubernetes.networking.v1 import NetworkPolicy

from sharebench.components.access import account, s3_keys
from sharebench.components.demands import METASTORE
from sharebench.components.minio import MinIO
from sharebench.components.shapes import VOLUME_PATH, server
from sharebench.components.site import Site, container, program
from sharebench.components.spark_image import SparkImage
from sharebench.kube import names
from sharebench.kube.tasks import JAVA_OPTIONS, s3a_settings
from sharebench.model.java_options import LIGHT_JVM
from sharebench.model.platform_settings import MetastoreSettings

_PORT = 9083
_HIVE = {
    "javax.jdo.option.ConnectionURL": f"jdbc:derby:;databaseName={VOLUME_PATH}/derby;create=true",
    "hive.metastore.warehouse.dir": f"file://{VOLUME_PATH}/warehouse",  # Stays empty: every table is external.
    "datanucleus.schema.autoCreateAll": "true",
    "hive.metastore.schema.verification": "false",
    "hive.metastore.server.min.threads": "8",
}


class HiveMetastore(pulumi.ComponentResource):
    """It runs from Spark's own jars, so it needs no image of its own and always suits Spark's client."""

    def __init__(
        self,
        name: str,
        settings: MetastoreSettings,
        site: Site,
        image: SparkImage,
        minio: MinIO,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("sharebench:index:HiveMetastore", name, opts=opts)
        self.uri = f"thrift://{site.host(name)}:{_PORT}"
        self.warehouse, store = _HIVE["hive.metastore.warehouse.dir"], minio.store
        # Hive looks for its log settings under the older name, and its default ones need a jar that Spark lacks.
        java = [*JAVA_OPTIONS, JAVA_OPTIONS[0].replace("log4j2.conf", "log4j.conf"), *LIGHT_JVM, "-Xmx512m"]
        hive = [
            word for key, value in {**_HIVE, **s3a_settings(store)}.items() for word in ("--hiveconf", f"{key}={value}")
        ]
        metastore = container(
            "metastore",
            image.reference,
            program("pods.metastore", *java, "--", "-p", str(_PORT), *hive),
            METASTORE,
            env=s3_keys(store.read_data_secret),
        )
        identity = account(site, self, name, store)
        self.server = server(
            *(site, self, name, "metastore", metastore),
            port=_PORT,
            health_path=None,
            volume_mib=settings.volume,
            holds_results=False,
            pod_spec=identity.pod_spec,
            depends_on=[*identity.resources, *image.pushed, *minio.secrets],
        )
        # It has no passwords.
        policy = {
            "podSelector": {"matchLabels": site.labels("metastore", {names.SERVER: name})},
            "ingress": [{"from": [{"podSelector": {"matchLabels": names.PART_OF}}]}],
        }
        self.policy = site.declare(NetworkPolicy, self, name, {"spec": policy})
        self.register_outputs({"uri": self.uri})
