"""An executor, from the variables that Spark gives its pod."""

import os
import re

from sharebench.app.pods.entry import become_java
from sharebench.kube.names import MASTER

_ARGUMENTS = {
    "--driver-url": "SPARK_DRIVER_URL",
    "--executor-id": "SPARK_EXECUTOR_ID",
    "--cores": "SPARK_EXECUTOR_CORES",
    "--app-id": "SPARK_APPLICATION_ID",
    "--hostname": "SPARK_EXECUTOR_POD_IP",
    "--resourceProfileId": "SPARK_RESOURCE_PROFILE_ID",
    "--podName": "SPARK_EXECUTOR_POD_NAME",
}


def main() -> None:
    numbers = sorted(int(found[1]) for name in os.environ if (found := re.fullmatch(r"SPARK_JAVA_OPT_(\d+)", name)))
    options = [os.environ[f"SPARK_JAVA_OPT_{number}"] for number in numbers]
    become_java(
        # Spark reads its secret from a file only under a Kubernetes master, and does not tell executors of that.
        [*options, f"-Dspark.master={MASTER}", f"-Xmx{os.environ['SPARK_EXECUTOR_MEMORY']}"],
        "org.apache.spark.scheduler.cluster.k8s.KubernetesExecutorBackend",
        [word for flag, name in _ARGUMENTS.items() for word in (flag, os.environ[name])],
        os.environ.get("SPARK_CLASSPATH", ""),
    )


if __name__ == "__main__":
    main()
