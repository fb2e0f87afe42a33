"""Ways in which a stack goes wrong. Each sets one up, and says what to run and what the user must then read."""

from typing import NamedTuple


class Fault(NamedTuple):
    stack: str
    code: int
    words: tuple[str, ...]


def bad_image(bench):
    bench.set(None, image={"ready": bench.access.images["spark"].rpartition(":")[0] + ":no-such-tag"})
    return Fault("platform", 2, ("cannot pull its image", "no-such-tag"))


def oversized_server(bench):
    bench.set("platform", influxdb={"memory": "64t"})
    return Fault("platform", 2, ("sharebench-influxdb", "fits on no node", "Insufficient memory"))


def wrong_s3_key(bench, lender):
    use_as_own_s3(bench, lender, AWS_SECRET_ACCESS_KEY="not-the-right-one")
    return Fault("platform", 2, ("sharebench-", "last lines", "SignatureDoesNotMatch"))


def crashing_driver(bench):
    bench.mechanism("crash", "partitioned", spark={"spark.driver.extraJavaOptions": "-javaagent:/missing.jar"})
    return Fault("crash", 1, ("its JVM exited", "sharebench-crash-drivers-", "last lines", "/missing.jar"))


def unplaceable_executor(bench):
    bench.mechanism("nowhere", "partitioned", spark={"spark.kubernetes.executor.node.selector.disk": "of-gold"})
    return Fault("nowhere", 1, ("-exec-", "fits on no node", "affinity/selector"))


def use_as_own_s3(bench, lender, **changed_keys):
    """Another platform's MinIO, as a store that ShareBench did not make."""
    keys = lender.api().secret("sharebench-minio-results") | changed_keys
    text = "".join(f"{name}={value}\n" for name, value in keys.items())
    bench.kubectl("delete", "secret", "my-keys", "--ignore-not-found")
    bench.kubectl("create", "secret", "generic", "my-keys", "--from-env-file=/dev/stdin", input=text)
    endpoint = f"http://sharebench-minio.{lender.namespace}.svc:9000"
    bench.set(
        "platform", s3={"bucket": "results", "prefix": "team/x", "endpoint": endpoint, "credentials_secret": "my-keys"}
    )
