"""The store of the nodes' metrics."""

import pulumi
from pulumi_kubernetes.core.v1 import Secret

from sharebench.components.access import account, random_secret, rule
from sharebench.components.demands import SET_UP, influxdb_demand
from sharebench.components.shapes import VOLUME_PATH, repeatable_job, server
from sharebench.components.site import Site, container, program, secret_variable, variables
from sharebench.components.spark_image import SparkImage
from sharebench.kube.tasks import INFLUX_TOKEN
from sharebench.model.platform import MetricsStore
from sharebench.model.platform_settings import InfluxDBSettings

_PORT = 8086
_COMMAND = (
    *("influxd", f"--http-bind-address=:{_PORT}", "--log-level=warn"),
    *(f"--{part}-path={VOLUME_PATH}/influxdb/{part}" for part in ("bolt", "sqlite", "engine")),
    *(f"--{feature}-disabled" for feature in ("reporting", "ui", "pprof", "metrics")),
)


class InfluxDB(pulumi.ComponentResource):
    def __init__(
        self,
        name: str,
        settings: InfluxDBSettings,
        site: Site,
        image: SparkImage,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("sharebench:index:InfluxDB", name, opts=opts)
        self.store = MetricsStore(
            url=f"http://{site.host(name)}:{_PORT}",
            organisation="sharebench",
            bucket="nodes",
            write_secret=f"{name}-write",
            read_secret=f"{name}-read",
        )
        demand = influxdb_demand(settings)
        self.server = server(
            *(site, self, name, "influxdb"),
            container("influxdb", settings.image, _COMMAND, demand, env=variables({"HOME": "/tmp"})),
            port=_PORT,
            health_path="/health",
            volume_mib=settings.volume,
            holds_results=True,
        )

        operator = random_secret(site, self, f"{name}-operator", {INFLUX_TOKEN: 64})
        scoped = (self.store.write_secret, self.store.read_secret)
        empty = [site.declare(Secret, self, secret, {}) for secret in scoped]
        identity = account(site, self, f"{name}-tokens", rules=[rule("secrets", "get", "patch", only=scoped)])
        set_up = container(
            "tokens",
            image.reference,
            program("pods.influxdb_tokens", self.store.model_dump_json()),
            SET_UP,
            env=[secret_variable(INFLUX_TOKEN, f"{name}-operator", INFLUX_TOKEN)],
        )
        self.tokens = repeatable_job(
            *(site, self, f"{name}-tokens", "set-up", set_up, {**site.aside, **identity.pod_spec}),
            depends_on=[*self.server.resources, operator, *empty, *identity.resources, *image.pushed],
        )
        self.register_outputs({"url": self.store.url})
