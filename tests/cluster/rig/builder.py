"""The first process of an enclosure that builds images and pushes them to the store.

dockerd has a network of its own, so it cannot touch the machine's interfaces or rules.
"""

import json
import os
import shutil
import sys
from pathlib import Path

from tests.cluster.rig import registry
from tests.cluster.rig.cache import cache_folder
from tests.cluster.rig.commands import run, start, succeeds, wait_until
from tests.cluster.rig.enclosure import mount_empty, mount_system_folders, serve

_REGISTRY = f"127.0.0.1:{registry.PORT}"
_CONTAINERD_SOCKET = "/run/containerd/containerd.sock"
# Build steps download packages, so their "host" network must be this process's, not dockerd's.
_RUNTIME = """#!/bin/sh
case " $* " in *" create "*) sed -i 's|/var/run/docker/netns/default|/proc/1/ns/net|' config.json ;; esac
exec runc "$@"
"""


class Builder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._registry_settings = registry.write_settings(folder, "127.0.0.1", read_only=False)

    def start(self) -> None:
        mount_system_folders()
        _mount_run_folder()
        for name in [name for name in os.environ if name.startswith("DOCKER_")]:
            del os.environ[name]
        os.environ.update(DOCKER_CONFIG=str(self._folder), DOCKER_HOST="unix:///run/docker.sock", DOCKER_BUILDKIT="0")
        run("ip", "netns", "add", "builder")
        run("ip", "-n", "builder", "link", "set", "lo", "up")
        apart = ("nsenter", "--net=/run/netns/builder")
        start(self._folder / "registry.log", *apart, "docker-registry", "serve", self._registry_settings)
        start(self._folder / "containerd.log", "containerd", "--config", self._containerd_settings())
        wait_until(Path(_CONTAINERD_SOCKET).exists, "containerd")
        start(self._folder / "dockerd.log", *apart, "dockerd", "--config-file", self._dockerd_settings())
        wait_until(lambda: succeeds("docker", "version"), "dockerd")

    def build(self, image: str, context: str, base: str, base_archive: str) -> None:
        base = f"{_REGISTRY}/{base}"
        if not succeeds("docker", "image", "inspect", base):
            run("docker", "import", base_archive, base)
        options = ("--network=host", "--force-rm", f"--build-arg=BASE={base}", f"--tag={_REGISTRY}/{image}")
        run("docker", "build", *options, context)
        run("docker", "push", f"{_REGISTRY}/{image}")

    def prune(self, unwanted: list[str]) -> None:
        for image in unwanted:
            succeeds("docker", "image", "rm", f"{_REGISTRY}/{image}")
            repository, tag = image.split(":")
            shutil.rmtree(registry.tags_folder(repository) / tag)
        run("docker", "system", "prune", "--force")
        for interrupted in cache_folder("registry").glob("docker/registry/v2/repositories/*/_uploads"):
            shutil.rmtree(interrupted)
        run("docker-registry", "garbage-collect", "--delete-untagged", self._registry_settings)

    def _containerd_settings(self) -> Path:
        (file := self._folder / "containerd.toml").write_text(f"""
version = 2
root = "{self._folder}/containerd"
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]
""")
        return file

    def _dockerd_settings(self) -> Path:
        (runtime := self._folder / "runtime").write_text(_RUNTIME)
        runtime.chmod(0o755)
        settings = {
            "runtimes": {"rig": {"path": str(runtime)}},
            "default-runtime": "rig",
            "data-root": str(cache_folder("docker")),
            "deprecated-key-path": str(self._folder / "key.json"),  # Otherwise written to /etc.
            "containerd": _CONTAINERD_SOCKET,
            "exec-opts": ["native.cgroupdriver=cgroupfs"],
            "storage-driver": "overlay2",
            "bridge": "none",
            "iptables": False,
        }
        (file := self._folder / "dockerd.json").write_text(json.dumps(settings))
        return file


def _mount_run_folder() -> None:
    """On many machines the resolver's settings are a link into /run."""
    resolver = Path("/etc/resolv.conf").resolve()
    settings = resolver.read_text()
    mount_empty("/run")
    if not resolver.exists():
        resolver.parent.mkdir(parents=True, exist_ok=True)
        resolver.write_text(settings)


if __name__ == "__main__":
    builder = Builder(Path(sys.argv[1]))
    serve({"start": builder.start, "build": builder.build, "prune": builder.prune})
