"""Where Pulumi keeps its state, which the CLI and plain `pulumi` share."""

import json
import os
import secrets
import shlex
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import platformdirs

from sharebench.components.connection import Connection
from sharebench.kube.names import slug
from sharebench.model.cache import exclusive
from sharebench.model.files import replacing, write_text
from sharebench.model.project import NAMESPACE, SECRETS_KEYS, Project
from sharebench.model.yaml_file import read_mapping

_BACKEND = "PULUMI_BACKEND_URL"
_PASSPHRASE = "PULUMI_CONFIG_PASSPHRASE"
_PASSPHRASE_FILE = "PULUMI_CONFIG_PASSPHRASE_FILE"


def state_root() -> Path:
    return platformdirs.user_state_path("sharebench")


@dataclass
class State:
    """One for each namespace of each cluster, so the same files serve any number of them."""

    project: Project
    connection: Connection

    @property
    def folder(self) -> Path:
        return state_root() / f"{slug(self.connection.settings.namespace)}-{self.connection.identifier}"

    @property
    def workspace(self) -> Path:
        """The CLI's copy of the project. Pulumi writes a salt into stack files, and the user's are left alone."""
        return self.folder / "workspace"

    @cached_property
    def users_backend(self) -> str | None:
        url = os.environ.get(_BACKEND) or (read_mapping(self.project.file).get("backend") or {}).get("url")
        if not url or url.startswith(f"file://{state_root()}/"):  # From the script, which may be another cluster's.
            return None
        if url.startswith("file://") and not url.startswith(("file:///", "file://~")):
            return f"file://{self.project.file.parent.absolute() / url.removeprefix('file://')}"
        return str(url)

    @property
    def backend(self) -> str:
        return self.users_backend or f"file://{self.folder / 'backend'}"

    def create(self) -> dict[str, str]:
        """Returns the variables with which Pulumi finds it."""
        state_root().mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in (self.workspace, self.folder / "backend"):
            folder.mkdir(parents=True, exist_ok=True)
        write_text(self.workspace / "Pulumi.yaml", json.dumps({"name": NAMESPACE, "runtime": "python"}))
        variables = {_BACKEND: self.backend, "PULUMI_SKIP_UPDATE_CHECK": "true"}
        return variables if self._has_users_passphrase else {**variables, _PASSPHRASE: _passphrase_file().read_text()}

    def write_script(self) -> Path:
        """For a shell to source, before plain `pulumi`."""
        variables = {_BACKEND: self.backend, "PULUMI_PYTHON_CMD": sys.executable}
        lines = []
        if not self._has_users_passphrase:
            variables[_PASSPHRASE_FILE] = str(_passphrase_file())
            lines.append(f"unset {_PASSPHRASE}")
        lines += [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
        write_text(script := self.folder / "env.sh", "\n".join([*lines, ""]))
        return script

    def copy_stack_file(self, stack: str) -> None:
        """The providers' settings and the secrets provider. ShareBench's own settings are in the plan."""
        source, copy = self.project.stack_file(stack), self.workspace / f"Pulumi.{stack}.yaml"
        theirs, ours = (read_mapping(path) if path.exists() else {} for path in (source, copy))
        config = {
            key: value
            for key, value in (theirs.get("config") or {}).items()
            if str(key).rpartition(":")[0] not in ("", NAMESPACE)
        }
        # A salt alone may be a colleague's, which our passphrase would not open.
        needs_theirs = self.users_backend or config or theirs.get("secretsprovider", "passphrase") != "passphrase"
        keys = (_secrets_keys(theirs) if needs_theirs else {}) or _secrets_keys(ours)
        write_text(copy, json.dumps({**keys, "config": config}))

    @property
    def _has_users_passphrase(self) -> bool:
        return bool(self.users_backend) and (_PASSPHRASE in os.environ or _PASSPHRASE_FILE in os.environ)


def _secrets_keys(document: dict[str, Any]) -> dict[str, Any]:
    return {key: document[key] for key in SECRETS_KEYS if key in document}


def _passphrase_file() -> Path:
    """One for all clusters, since plain Pulumi ties a stack file to it."""
    with exclusive(file := state_root() / "passphrase"):
        if not file.exists():
            with replacing(file) as partial:
                partial.touch(mode=0o600)
                partial.write_text(secrets.token_hex(32))
    return file
