"""Reading a YAML mapping."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from sharebench.model.errors import InputError
from sharebench.model.files import MIB, read_text

MAX_DEPTH = 32


def read_mapping(path: Path) -> dict[Any, Any]:
    parser = YAML(typ="safe", pure=True)
    parser.max_depth = MAX_DEPTH
    try:
        document = parser.load(read_text(path, limit=MIB))
    except MarkedYAMLError as error:
        raise InputError(f"{path}, line {error.problem_mark.line + 1}: is not valid YAML: {error.problem}.") from None
    except (YAMLError, ValueError) as error:
        raise InputError(f"{path}: is not valid YAML: {error}") from None
    if not isinstance(document, dict):
        raise InputError(f"{path}: should be a YAML mapping of names to values.")
    return document
