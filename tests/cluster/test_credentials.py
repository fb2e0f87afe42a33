"""Each credential opens what its holder needs, and no more."""

import pytest
import urllib3

from sharebench.kube.object_store import RemoteFolder
from sharebench.kube.tunnel import reachable
from sharebench.model.platform import PlatformRecord
from tests.support import problems_of

pytestmark = pytest.mark.cluster


@pytest.fixture
def record(platform):
    return PlatformRecord.model_validate_json(
        platform.api().get("configmaps", "sharebench-platform")["data"]["platform.json"]
    )


def test_a_key_reaches_one_bucket_and_executors_cannot_write(platform, record):
    api, store = platform.api(), record.object_store
    with reachable(api, store.data.endpoint) as endpoint:

        def folder(place, secret):
            return RemoteFolder(place, api.secret(secret), endpoint)

        assert any(name.endswith(".parquet") for name in folder(store.data, store.read_data_secret).sizes())
        assert "AccessDenied" in problems_of(folder(store.data, store.read_data_secret).write, "x", b"")[0]
        assert "AccessDenied" in problems_of(folder(store.results, store.write_data_secret).sizes)[0]
        assert "AccessDenied" in problems_of(folder(store.data, store.results_secret).sizes)[0]


def test_one_token_only_writes_and_the_other_only_reads(platform, record):
    api, store = platform.api(), record.metrics
    with reachable(api, store.url) as url:

        def succeeds(secret, path, body, kind):
            headers = {"Authorization": f"Token {api.secret(secret)['INFLUX_TOKEN']}", "Content-Type": kind}
            address = f"{url}/api/v2/{path}?org={store.organisation}&bucket={store.bucket}"
            return urllib3.request("POST", address, body=body, headers=headers).status < 300

        write = ("write", "trial value=1", "text/plain")
        read = ("query", f'from(bucket: "{store.bucket}") |> range(start: -5s)', "application/vnd.flux")
        assert [succeeds(store.write_secret, *write), succeeds(store.write_secret, *read)] == [True, False]
        assert [succeeds(store.read_secret, *write), succeeds(store.read_secret, *read)] == [False, True]
