import json
import subprocess
from types import SimpleNamespace

import pytest

from sharebench.experiments.targets.kubernetes import state as state_module
from sharebench.experiments.targets.kubernetes.state import State
from sharebench.model.project import Project
from tests.support import written

BACKEND, PASSPHRASE = "PULUMI_BACKEND_URL", "PULUMI_CONFIG_PASSPHRASE"


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    for name in (BACKEND, PASSPHRASE, f"{PASSPHRASE}_FILE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(state_module, "state_root", lambda: tmp_path / "the user's state")
    return state_module.state_root()


@pytest.fixture
def state_of(tmp_path):
    def make(identifier="uid-1", project=""):
        file = written(tmp_path / "project" / "Pulumi.yaml", f"name: sharebench\n{project}")
        connection = SimpleNamespace(settings=SimpleNamespace(namespace="bench"), identifier=identifier)
        return State(Project.find(file.parent), connection)

    return make


def test_the_passphrase_is_private_and_the_script_only_points_to_it(state_of, root):
    state = state_of()
    variables, script = state.create(), state.write_script()
    assert len(variables[PASSPHRASE]) >= 32
    (holder,) = (file for file in root.rglob("*") if file.is_file() and variables[PASSPHRASE] in file.read_text())
    assert (holder.stat().st_mode & 0o777, root.stat().st_mode & 0o777) == (0o600, 0o700)
    shell = f'{PASSPHRASE}=stale; . "$0"; echo "${BACKEND}|${PASSPHRASE}|${PASSPHRASE}_FILE"'
    sourced = subprocess.run(["sh", "-c", shell, script], capture_output=True, text=True, check=True)
    assert sourced.stdout == f"{variables[BACKEND]}||{holder}\n"


def test_each_cluster_has_its_own_state_even_after_anothers_script(state_of, monkeypatch):
    first = state_of().create()
    monkeypatch.setenv(BACKEND, first[BACKEND])
    second = state_of("uid-2").create()
    assert second[BACKEND] != first[BACKEND] == state_of().backend
    assert second[PASSPHRASE] == first[PASSPHRASE]


def test_the_users_backend_and_passphrase_are_respected(state_of, tmp_path, monkeypatch):
    relative = "backend: {url: 'file://./state'}"
    assert state_of(project=relative).backend == f"file://{tmp_path}/project/state"
    monkeypatch.setenv(BACKEND, "s3://ours")
    monkeypatch.setenv(PASSPHRASE, "hunter2")
    state = state_of(project=relative)
    variables, script = state.create(), state.write_script().read_text()
    assert (variables[BACKEND], PASSPHRASE in variables) == ("s3://ours", False)
    assert PASSPHRASE not in script


def test_stack_files_are_copied_with_the_right_salt_and_never_changed(state_of, tmp_path):
    def copied(text):
        source = written(tmp_path / "project" / "Pulumi.mine.yaml", text)
        state.copy_stack_file("mine")
        assert source.read_text() == text
        return json.loads(copy.read_text())

    (state := state_of()).create()
    state.write_script()
    copy, theirs = state.workspace / "Pulumi.mine.yaml", "encryptionsalt: theirs\nconfig:\n  sharebench:apps: 2\n"
    assert copied(theirs) == {"config": {}}
    written(copy, "encryptionsalt: ours")
    assert copied(theirs) == {"encryptionsalt": "ours", "config": {}}
    assert copied(f"{theirs}  docker:host: x\n") == {"encryptionsalt": "theirs", "config": {"docker:host": "x"}}
    assert {file.name for file in (tmp_path / "project").iterdir()} == {"Pulumi.yaml", "Pulumi.mine.yaml"}
