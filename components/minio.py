"""The object store: MinIO, or a place in the user's own S3."""

import pulumi

from sharebench.components.access import random_secret, s3_keys
from sharebench.components.demands import SET_UP, minio_demand
from sharebench.components.shapes import VOLUME_PATH, repeatable_job, server
from sharebench.components.site import Site, container, program, secret_variable, variables
from sharebench.components.spark_image import SparkImage
from sharebench.kube.names import ACCESS_KEY, SECRET_KEY
from sharebench.kube.tasks import Grant, MinIOTask
from sharebench.model.platform import ObjectStore, Place
from sharebench.model.platform_settings import MinIOSettings, S3Settings

_PORT = 9000
_USERS = {"read-data": ("data", False), "write-data": ("data", True), "results": ("results", True)}


class MinIO(pulumi.ComponentResource):
    """With `S3Settings` it declares nothing, and `store` points there."""

    def __init__(
        self,
        name: str,
        settings: MinIOSettings | S3Settings,
        site: Site,
        image: SparkImage,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("sharebench:index:MinIO", name, opts=opts)
        self.secrets: list[pulumi.Resource] = []
        self.store = _own_s3(settings) if isinstance(settings, S3Settings) else self._serve(name, settings, site, image)
        self.register_outputs({"results": str(self.store.results)})

    def _serve(self, name: str, settings: MinIOSettings, site: Site, image: SparkImage) -> ObjectStore:
        url, root = f"http://{site.host(name)}:{_PORT}", f"{name}-root"
        self.secrets = [
            random_secret(site, self, f"{name}-{user}", {ACCESS_KEY: 20, SECRET_KEY: 40}) for user in ("root", *_USERS)
        ]
        quiet = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_SCANNER_SPEED": "slowest", "HOME": "/tmp"}
        minio = container(
            "minio",
            settings.image,
            ["minio", "server", f"{VOLUME_PATH}/minio", "--address", f":{_PORT}", "--certs-dir", "/tmp/certs"],
            minio_demand(settings),
            env=[
                *variables(quiet),
                secret_variable("MINIO_ROOT_USER", root, ACCESS_KEY),
                secret_variable("MINIO_ROOT_PASSWORD", root, SECRET_KEY),
            ],
        )
        self.server = server(
            *(site, self, name, "minio", minio),
            port=_PORT,
            health_path="/minio/health/cluster",
            volume_mib=settings.volume,
            holds_results=True,
            depends_on=self.secrets[:1],
        )

        prefixes = {user: f"{user.upper().replace('-', '_')}_" for user in _USERS}
        grants = tuple(
            Grant(variable_prefix=prefixes[user], bucket=bucket, may_write=may_write)
            for user, (bucket, may_write) in _USERS.items()
        )
        set_up = container(
            "users",
            image.reference,
            program("pods.minio_users", MinIOTask(url=url, grants=grants).model_dump_json()),
            SET_UP,
            env=[*s3_keys(root), *(key for user in _USERS for key in s3_keys(f"{name}-{user}", prefixes[user]))],
        )
        needed = [*self.server.resources, *self.secrets, *image.pushed]
        self.users = repeatable_job(site, self, f"{name}-users", "set-up", set_up, site.aside, depends_on=needed)
        return ObjectStore(
            data=Place(endpoint=url, region="us-east-1", bucket="data", prefix="sharebench"),
            results=Place(endpoint=url, region="us-east-1", bucket="results", prefix="sharebench"),
            read_data_secret=f"{name}-read-data",
            write_data_secret=f"{name}-write-data",
            results_secret=f"{name}-results",
        )


def _own_s3(settings: S3Settings) -> ObjectStore:
    root = Place(endpoint=settings.endpoint, region=settings.region, bucket=settings.bucket, prefix=settings.prefix)
    return ObjectStore(
        data=root / "data",
        results=root / "results",
        read_data_secret=settings.credentials_secret,
        write_data_secret=settings.credentials_secret,
        results_secret=settings.credentials_secret,
        service_account_annotations=settings.workload_identity or {},
    )
