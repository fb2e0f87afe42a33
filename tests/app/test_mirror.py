import os

import pytest

from sharebench.app.pods.mirror import Mirror
from sharebench.model.errors import InputError
from tests.support import written


class Store:
    def __init__(self):
        self.sent, self.refused = [], None

    def upload(self, file, name):
        if name == self.refused:
            raise InputError("the store is away")
        self.sent.append(name)


@pytest.fixture
def store(tmp_path):
    for second, name in enumerate(
        ["run/timing.json", "run/queries.csv", "events.jsonl", "run/.partial", "outcome.json"]
    ):
        os.utime(written(tmp_path / name, "x"), (second, second))
    return Store()


def test_records_follow_their_measurements_and_only_changes_are_sent_again(tmp_path, store):
    (mirror := Mirror(tmp_path, store)).update()
    assert store.sent == ["run/queries.csv", "events.jsonl", "run/timing.json", "outcome.json"]
    os.utime(written(tmp_path / "events.jsonl", "grown within one tick"), (2, 2))
    written(tmp_path / "run" / "timing.json", "y")
    mirror.update()
    assert store.sent[4:] == ["events.jsonl", "run/timing.json"]


def test_a_copy_that_is_cut_short_claims_nothing_and_is_resumed(tmp_path, store):
    mirror, store.refused = Mirror(tmp_path, store), "events.jsonl"
    with pytest.raises(InputError):
        mirror.update()
    assert store.sent == ["run/queries.csv"]
    store.refused = None
    mirror.update()
    assert store.sent[1:] == ["events.jsonl", "run/timing.json", "outcome.json"]
