"""A real two-node Kubernetes on one machine, with the images and the Pulumi that ShareBench needs on it."""

from tests.cluster.rig.cluster import Cluster, running_cluster, unavailable
from tests.cluster.rig.commands import RigError
from tests.cluster.rig.images import Images, spark_image
from tests.cluster.rig.programs import pulumi_environment

__all__ = ["Cluster", "Images", "RigError", "pulumi_environment", "running_cluster", "spark_image", "unavailable"]
