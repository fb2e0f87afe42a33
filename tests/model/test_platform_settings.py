import pytest

from benchmarks.runs import stack_file
from sharebench.model.project import Project
from tests.support import problems_of, written

KUBERNETES = {"context": "lab", "namespace": "bench", "node_selector": {}}
S3 = {"bucket": "ours", "credentials_secret": "keys"}
PROBLEMS = {
    "kubernetes.node_selector: is required.": {"context": "lab", "namespace": "bench"},
    "kubernetes.context: ": KUBERNETES | {"context": ""},
    "kubernetes.namespace: expected a Kubernetes name": KUBERNETES | {"namespace": "Bench"},
    "kubernetes.node_selector: should be a mapping": KUBERNETES | {"node_selector": "pool=bench"},
    "kubernetes.node_selector.a=b: expected a key": KUBERNETES | {"node_selector": {"a=b": "c"}},
    "kubernetes.storageclass: unknown setting. Did you mean 'storage_class'?": KUBERNETES | {"storageclass": "x"},
    "pods.tolerations.0.efect: unknown setting. Did you mean 'effect'?": {"tolerations": [{"efect": "NoSchedule"}]},
    "pods.pull_secrets: should be a list": {"pull_secrets": "pull"},
    "pods.user: should be greater than or equal to 1": {"user": 0},
    "pods.driver_cpu: expected cores": {"driver_cpu": "half"},
    "image: has both 'ready' and 'registry'": {"ready": "a", "registry": "b"},
    "image.architecture: unknown value 'arm'. Did you mean 'arm64'?": {"architecture": "arm"},
    "minio.volume: expected a size with its unit": {"volume": 50},
    "s3: needs either": {"bucket": "ours"},
    "s3: needs either 'credentials_secret' or 'workload_identity'": S3 | {"workload_identity": {}},
    "s3.bucket: expected a bucket's name, with no s3://": S3 | {"bucket": "s3://ours"},
    "s3.prefix: expected a path": S3 | {"prefix": "../theirs"},
    "s3.endpoint: expected a URL with no path or password": S3 | {"endpoint": "https://me:hunter2@s3.test"},
    "s3.secret_key: unknown setting": S3 | {"secret_key": "hunter2"},
    "dataset.tables.0: TPC-DS has no table 'items'. Did you mean 'item'?": {"tables": ["items"]},
}


def platform_with(folder, **config):
    written(folder / "Pulumi.yaml", "name: sharebench\n")
    stack_file(folder / "Pulumi.platform.yaml", **config)
    return Project.find(folder).platform()


@pytest.mark.parametrize("expected", PROBLEMS)
def test_a_bad_setting_is_named_and_no_password_is_repeated(tmp_path, expected):
    section = expected.partition(":")[0].partition(".")[0]
    (problem,) = problems_of(platform_with, tmp_path, **{section: PROBLEMS[expected]})
    assert f"Pulumi.platform.yaml: sharebench:{expected}" in problem
    assert "hunter2" not in problem
    assert "after validation" not in problem  # Pydantic's own wording.


def test_values_may_be_spelled_as_in_a_manifest(tmp_path):
    pods = {"labels": {"example.com/spot": True, "tier": 2}, "driver_cpu": 0.5}
    settings = platform_with(tmp_path, pods=pods, minio={"volume": "2Gi", "cpu": "250m"})
    assert settings.pods.labels == {"example.com/spot": "true", "tier": "2"}
    assert (settings.pods.driver_cpu, settings.minio.volume, settings.minio.cpu) == (500, 2048, 250)
