"""Makes MinIO's buckets, and users that can reach one bucket each. It may be run again."""

import os

import urllib3
from minio import Minio, MinioAdmin
from minio.credentials.providers import EnvAWSProvider
from minio.error import ServerError

from sharebench.app.pods.entry import patiently, run
from sharebench.kube.tasks import Grant, MinIOTask

_READ = ["s3:GetObject", "s3:ListBucket", "s3:GetBucketLocation"]
# Nobody may delete an object.
_WRITE = ["s3:PutObject", "s3:AbortMultipartUpload", "s3:ListMultipartUploadParts"]


def main(task_json: str) -> None:
    task = MinIOTask.model_validate_json(task_json)
    patiently(lambda: _set_up(task), urllib3.exceptions.HTTPError, ServerError)


def _set_up(task: MinIOTask) -> None:
    address = task.url.removeprefix("http://")
    http = urllib3.PoolManager(timeout=urllib3.Timeout(connect=1, read=30), retries=False)
    store = Minio(endpoint=address, credentials=EnvAWSProvider(), secure=False, http_client=http)
    admin = MinioAdmin(endpoint=address, credentials=EnvAWSProvider(), secure=False, http_client=http)
    for grant in task.grants:
        if not store.bucket_exists(bucket_name=grant.bucket):
            store.make_bucket(bucket_name=grant.bucket)
        user, policy = os.environ[f"{grant.variable_prefix}AWS_ACCESS_KEY_ID"], grant.variable_prefix.lower().strip("_")
        admin.policy_add(policy_name=policy, policy=_policy(grant))
        admin.user_add(access_key=user, secret_key=os.environ[f"{grant.variable_prefix}AWS_SECRET_ACCESS_KEY"])
        admin.policy_set(policy_name=policy, user=user)


def _policy(grant: Grant) -> dict[str, object]:
    resources = [f"arn:aws:s3:::{grant.bucket}", f"arn:aws:s3:::{grant.bucket}/*"]
    actions = _READ + _WRITE * grant.may_write
    return {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": actions, "Resource": resources}]}


if __name__ == "__main__":
    run(main)
