"""What plain `pulumi` runs."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pulumi
from pulumi.runtime import config

from sharebench.components.connection import Connection
from sharebench.components.stacks import JobSetStack, PlatformStack
from sharebench.model.errors import InputError
from sharebench.model.project import NAMESPACE, PLATFORM, Project


def main() -> None:
    try:
        _declare(replace(Project.find(Path.cwd()), resolved=_config()), pulumi.get_stack())
    except InputError as error:
        raise pulumi.RunError(str(error)) from None


def _declare(project: Project, stack: str) -> None:
    connection = Connection.to(settings := project.settings(stack))
    if not pulumi.runtime.is_dry_run():
        connection.check_no_other_runs(stack)
    if stack == PLATFORM:
        PlatformStack.resolve(project, settings, connection).declare()
    else:
        JobSetStack.of_file(project, stack, connection, wait=True).declare()


def _config() -> dict[str, object]:
    """Pulumi gives every value as text, and a list or a map as JSON."""
    values: dict[str, object] = {}
    for key, text in {**config.get_config_env(), **config.CONFIG.get()}.items():
        namespace, _, name = key.rpartition(":")
        if namespace == NAMESPACE:
            values[name] = text
            with suppress(ValueError):
                values[name] = json.loads(text)
    return values
