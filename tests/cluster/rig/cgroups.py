"""Control groups of version 1, where a group is one folder in each hierarchy."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from tests.cluster.rig.commands import run

ROOT = Path("/sys/fs/cgroup")


def own_groups() -> dict[str, str]:
    """This process's group in each hierarchy, by that hierarchy's controllers."""
    entries = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    return {controllers: group for _, controllers, group in entries if controllers}


def child_group(name: str) -> list[Path]:
    """Below this process's own group, so that the limits on this process hold for it too."""
    return [_mount_point(controllers) / group.lstrip("/") / name for controllers, group in own_groups().items()]


def create(group: Sequence[Path], cpu: int | None = None) -> None:
    for folder in group:
        folder.mkdir(exist_ok=True)
        if (folder / "cpuset.cpus").exists():  # A new cpuset is empty, and takes no process.
            (folder / "cpuset.mems").write_text((folder.parent / "cpuset.mems").read_text())
            cpus = (folder.parent / "cpuset.cpus").read_text() if cpu is None else str(cpu)
            (folder / "cpuset.cpus").write_text(cpus)


def remove(group: Sequence[Path]) -> None:
    for folder in filter(Path.exists, group):
        remove([child for child in folder.iterdir() if child.is_dir()])
        folder.rmdir()


def joining(group: Sequence[Path]) -> list[str]:
    """The start of a command line that runs the rest in `group`."""
    joins = [f"echo $$ >{shlex.quote(str(folder / 'cgroup.procs'))}" for folder in group]
    return ["sh", "-c", " && ".join([*joins, 'exec "$@"']), "sh"]


def mount_hierarchies() -> None:
    """In a new cgroup namespace, these show only what lies below this process's group."""
    run("mount", "-t", "tmpfs", "-o", "mode=755", "none", ROOT)
    for controllers in own_groups():
        (folder := _mount_point(controllers)).mkdir()
        options = f"none,{controllers}" if controllers.startswith("name=") else controllers
        run("mount", "-t", "cgroup", "-o", options, "cgroup", folder)
        if "," in controllers:
            for controller in controllers.split(","):
                (ROOT / controller).symlink_to(folder.name)


def _mount_point(controllers: str) -> Path:
    return ROOT / controllers.removeprefix("name=")
