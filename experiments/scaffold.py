"""Writing a project, or changing the cluster that one names. No file of the user's is replaced."""

import io
from collections.abc import Mapping
from pathlib import Path

from ruamel.yaml import YAML

from sharebench.model.errors import InputError
from sharebench.model.files import MIB, check_writable, read_text, write_text
from sharebench.model.project import NAMESPACE, SECRETS_KEYS, SHIPPED
from sharebench.model.yaml_file import read_mapping

ENTRY = '''"""Pulumi's entry. The stack's name says whether it is the platform or a mechanism."""

from sharebench.components.program import main

main()
'''


def check_folder(folder: Path) -> None:
    check_writable(folder, "Choose another.")
    if (file := folder / "Pulumi.yaml").exists() and read_mapping(file).get("name") != NAMESPACE:
        raise InputError(f"{file}: belongs to another Pulumi project. Choose another folder.")
    if not file.exists() and (folder / "__main__.py").exists():
        raise InputError(f"{folder / '__main__.py'}: is in the way of Pulumi's entry. Choose another folder.")


def write_project(folder: Path, settings: Mapping[str, Mapping[str, object]]) -> list[Path]:
    """Each of `settings` replaces the entry of that name in Pulumi.yaml. Returns the files that were written."""
    project = folder / "Pulumi.yaml"
    files = {} if (folder / "__main__.py").exists() else {folder / "__main__.py": ENTRY}
    if not project.exists():
        files[project] = (SHIPPED / "Pulumi.yaml").read_text()
        for stack in sorted((SHIPPED / "stacks").glob("Pulumi.*.yaml")):
            if not (copy := folder / "stacks" / stack.name).exists():
                lines = stack.read_text().splitlines(keepends=True)
                files[copy] = "".join(line for line in lines if not line.startswith(SECRETS_KEYS))
    if settings:
        files[project] = _with_settings(files.get(project) or read_text(project, MIB), settings)
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, text)
    return list(files)


def _with_settings(text: str, settings: Mapping[str, Mapping[str, object]]) -> str:
    parser = YAML()  # This kind keeps comments and order.
    parser.width = 120
    document = parser.load(text)
    document["config"] = document.get("config") or parser.map()
    for name, value in reversed(list(settings.items())):
        document["config"].pop(name, None)
        if (key := f"{NAMESPACE}:{name}") in document["config"]:
            document["config"][key] = {"value": dict(value)}
        else:
            document["config"].insert(0, key, {"value": dict(value)})
    parser.dump(document, written := io.StringIO())
    return written.getvalue()
