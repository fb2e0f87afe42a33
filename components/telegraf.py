"""The agent that samples each node."""

from pathlib import Path

import pulumi
from pulumi_kubernetes.core.v1 import ConfigMap

from sharebench.components.admission import refusal
from sharebench.components.demands import TELEGRAF
from sharebench.components.influxdb import InfluxDB
from sharebench.components.shapes import on_every_node
from sharebench.components.site import Site, container, secret_variable, variables
from sharebench.kube import names
from sharebench.kube.api import Api, Json
from sharebench.kube.tasks import INFLUX_TOKEN
from sharebench.model.platform_settings import PodSettings, TelegrafSettings

_HOST_SPEC = {"hostNetwork": True, "dnsPolicy": "ClusterFirstWithHostNet"}
_CGROUPS = {"name": "cgroups", "hostPath": {"path": "/sys/fs/cgroup", "type": "Directory"}}


class Telegraf(pulumi.ComponentResource):
    """Any pod sees its node's CPU, memory and disks. The network and other pods' CPU time need `host_access`."""

    def __init__(
        self,
        name: str,
        settings: TelegrafSettings,
        site: Site,
        influxdb: InfluxDB,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("sharebench:index:Telegraf", name, opts=opts)
        self.host_access, store = settings.host_access is not False, influxdb.store
        files = ["telegraf.toml", "telegraf-host.toml"] if self.host_access else ["telegraf.toml"]
        text = "".join(Path(__file__).with_name(file).read_text() for file in files)
        self.config = site.declare(ConfigMap, self, name, {"data": {"telegraf.conf": text}})

        mounts: list[Json] = [{"name": "config", "mountPath": "/etc/sharebench"}]
        spec: Json = {
            "nodeSelector": site.settings.node_selector,
            "tolerations": [{"operator": "Exists"}],
            "terminationGracePeriodSeconds": 5,
            "volumes": [{"name": "config", "configMap": {"name": name}}],
        }
        if self.host_access:
            mounts.append({"name": "cgroups", "mountPath": "/host/cgroup", "readOnly": True})
            spec |= {**_HOST_SPEC, "volumes": [*spec["volumes"], _CGROUPS]}
        influx = {"INFLUX_URL": store.url, "INFLUX_ORGANISATION": store.organisation, "INFLUX_BUCKET": store.bucket}
        telegraf = container(
            "telegraf",
            settings.image,
            ["telegraf", "--config", "/etc/sharebench/telegraf.conf"],
            TELEGRAF,
            env=[
                *variables({**influx, "HOME": "/tmp"}, NODE_NAME="spec.nodeName"),
                secret_variable(INFLUX_TOKEN, store.write_secret, INFLUX_TOKEN),
            ],
            volumeMounts=mounts,
        )
        template = site.pod(site.labels("telegraf"), telegraf, spec, {names.DIGEST: names.digest(text)})
        self.daemon_set = on_every_node(site, self, name, template, depends_on=[self.config, influxdb])
        self.register_outputs({})


def admits_host_access(api: Api, settings: TelegrafSettings, pods: PodSettings) -> bool:
    return not refusal(api, pods, settings.image, TELEGRAF, {**_HOST_SPEC, "volumes": [_CGROUPS]})
