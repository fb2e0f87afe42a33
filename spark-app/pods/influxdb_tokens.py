"""Sets InfluxDB up, and stores a write-only and a read-only token, which only the server can make. It is repeatable."""

import base64
import os
import secrets

import urllib3

from sharebench.app.pods.entry import patiently, run
from sharebench.kube.api import Api, Json
from sharebench.kube.tasks import INFLUX_TOKEN
from sharebench.model.errors import InputError
from sharebench.model.platform import MetricsStore


def main(store_json: str) -> None:
    store, operator_token = MetricsStore.model_validate_json(store_json), os.environ[INFLUX_TOKEN]

    def call(path: str, body: Json | None = None) -> Json:
        response = urllib3.request(
            "POST" if body else "GET",
            f"{store.url}/api/v2/{path}",
            json=body,
            headers={"Authorization": f"Token {operator_token}"},
            timeout=urllib3.Timeout(connect=1, read=30),
            retries=False,
        )
        if response.status >= 400:
            raise InputError(f"InfluxDB refused {path}: {response.data.decode()}")
        return dict(response.json())

    if patiently(lambda: call("setup"), urllib3.exceptions.HTTPError)["allowed"]:
        # The password is thrown away, since tokens do everything.
        user = {"username": "sharebench", "password": secrets.token_hex(24), "token": operator_token}
        call("setup", {**user, "org": store.organisation, "bucket": store.bucket})
    (bucket,) = call(f"buckets?org={store.organisation}&name={store.bucket}")["buckets"]
    api = Api.of_this_pod()
    for action, secret in (("write", store.write_secret), ("read", store.read_secret)):
        if INFLUX_TOKEN not in api.secret(secret):
            resource = {"type": "buckets", "id": bucket["id"], "orgID": bucket["orgID"]}
            permissions = [{"action": action, "resource": resource}]
            token = call("authorizations", {"orgID": bucket["orgID"], "permissions": permissions})["token"]
            api.patch("secrets", secret, {"data": {INFLUX_TOKEN: base64.b64encode(token.encode()).decode()}})


if __name__ == "__main__":
    run(main)
