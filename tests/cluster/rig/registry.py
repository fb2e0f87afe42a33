"""The image store. The builder's registry writes to it and each cluster's reads it, so a new tag shows at once."""

import json
from pathlib import Path

from tests.cluster.rig.cache import cache_folder

NAME = "registry.sharebench.test"
PORT = 5000


def write_settings(folder: Path, address: str, *, read_only: bool) -> Path:
    storage = {
        "filesystem": {"rootdirectory": str(cache_folder("registry"))},
        "maintenance": {"readonly": {"enabled": read_only}, "uploadpurging": {"enabled": False}},
    }
    log = {"level": "error", "accesslog": {"disabled": True}}
    settings = {"version": "0.1", "log": log, "storage": storage, "http": {"addr": f"{address}:{PORT}"}}
    (file := folder / "registry.json").write_text(json.dumps(settings))
    return file


def tags_folder(repository: str) -> Path:
    return cache_folder("registry") / "docker/registry/v2/repositories" / repository / "_manifests/tags"


def has(repository: str, tag: str) -> bool:
    return (tags_folder(repository) / tag / "current/link").exists()
