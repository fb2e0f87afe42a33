"""What the components tell the programs in their pods, and where things are in the image."""

from collections.abc import Mapping
from pathlib import Path

from sharebench.model.java_options import java_options
from sharebench.model.platform import ObjectStore, Place
from sharebench.model.strict import Strict

JAVA_OPTIONS = java_options(
    "file:///opt/sharebench/source/sharebench/app/log4j2.properties", Path("/opt/sharebench/spark.jsa")
)
BUNDLE_FOLDER = Path("/var/run/sharebench/bundle")
TOKEN_FILE = Path("/var/run/sharebench/secret/token")
INFLUX_TOKEN = "INFLUX_TOKEN"


class DatasetTask(Strict):
    place: Place
    scale_factor: float
    tables: tuple[str, ...]
    pods: int
    database: str
    spark_properties: dict[str, str]


class Grant(Strict):
    """A MinIO user, whose keys are in the variables that start with `variable_prefix`."""

    variable_prefix: str
    bucket: str
    may_write: bool


class MinIOTask(Strict):
    url: str
    grants: tuple[Grant, ...]


class CoordinatorTask(Strict):
    job_set: str
    stack: str
    results: Place
    workers: tuple[str, ...]
    cores_per_node: int
    executors_per_node: int


def s3a_settings(store: ObjectStore) -> dict[str, str]:
    """Hadoop's. The providers are named, since its default ones would also ask the node for its role."""
    providers = ["EnvironmentVariable"] if store.read_data_secret else ["WebIdentityTokenFile", "Container"]
    settings = {
        "fs.s3a.aws.credentials.provider": ",".join(
            f"software.amazon.awssdk.auth.credentials.{each}CredentialsProvider" for each in providers
        ),
        "fs.s3a.endpoint.region": store.data.region,
        "fs.s3a.input.stream.type": "classic",  # The default one needs a library that the image lacks.
        "fs.s3a.experimental.input.fadvise": "random",  # Parquet is read in ranges.
    }
    if store.data.endpoint:
        settings |= {"fs.s3a.endpoint": store.data.endpoint, "fs.s3a.path.style.access": "true"}
    return settings


def catalog_properties(store: ObjectStore, metastore_uri: str) -> dict[str, str]:
    """How Spark finds the tables."""
    hadoop: Mapping[str, str] = {**s3a_settings(store), "hive.metastore.uris": metastore_uri}
    return {
        **{f"spark.hadoop.{name}": value for name, value in hadoop.items()},
        "spark.sql.catalogImplementation": "hive",
    }
