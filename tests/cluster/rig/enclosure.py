"""A tree of processes with private namespaces, cgroups and a folder, of which nothing outlives its owner.

Its first process serves the owner's requests, and exits when their pipe closes, as it does if the owner is killed.
The kernel then ends the others. A keeper outside removes what is left.
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.cluster.rig import cgroups
from tests.cluster.rig.cache import cache_folder, is_locked, locked
from tests.cluster.rig.commands import RigError, run, tail
from tests.cluster.rig.programs import system_path

UNSHARE = ("unshare", "--mount", "--pid", "--cgroup", "--uts", "--ipc", "--fork", "--kill-child", "--mount-proc")
_CHECKOUT = Path(__file__).parents[3]


def python_module(name: str) -> list[str]:
    return [sys.executable, "-m", f"tests.cluster.rig.{name}"]


class Enclosure:
    def __init__(self, folder: Path, keeper: subprocess.Popen[str]) -> None:
        self.folder = folder
        self._keeper = keeper
        self._one_at_a_time = threading.Lock()

    def request(self, name: str, *arguments: object) -> None:
        with self._one_at_a_time:
            with suppress(BrokenPipeError):
                print(json.dumps([name, *arguments]), file=self._keeper.stdin, flush=True)
            reply = self._keeper.stdout.readline()
        if problem := json.loads(reply) if reply else "the first process has exited":
            raise RigError(f"{name}: {problem}")

    def log_tails(self) -> str:
        logs = sorted(self.folder.glob("*.log"))
        return "\n".join(f"--- {log.name}\n{tail(log.read_text(errors='replace'), 8)}" for log in logs)


@contextmanager
def enclosure(module: str, *, private_network: bool, pass_fds: Sequence[int] = ()) -> Iterator[Enclosure]:
    """Run a module of the rig as the first process, with the enclosure's folder as its argument."""
    environment = {**os.environ, "PATH": system_path()}
    with ExitStack() as stack:
        with locked(running := cache_folder("running")):
            for abandoned in running.iterdir():  # Its keeper was killed too.
                with suppress(OSError):
                    if not is_locked(abandoned):
                        _remove(abandoned)
            (folder := running / secrets.token_hex(4)).mkdir()
            stack.enter_context(locked(folder))
        command = [*UNSHARE, *(["--net"] if private_network else []), *python_module(module), folder]
        keeper = subprocess.Popen(
            [*python_module("keeper"), folder, *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stack.enter_context((folder / "enclosure.log").open("w")),
            text=True,
            cwd=_CHECKOUT,
            env=environment,
            pass_fds=pass_fds,
            start_new_session=True,  # Ctrl-C is for the owner.
        )
        inside = Enclosure(folder, keeper)
        try:
            yield inside
        except RigError as error:
            error.add_note(inside.log_tails())  # The logs are about to be removed.
            raise
        finally:
            keeper.communicate()
            if folder.exists():  # Once more, here, so that the error is seen.
                _remove(folder)


def keep(folder: Path, command: Sequence[str]) -> None:
    group = cgroups.child_group(f"sharebench-rig-{folder.name}")
    (folder / "cgroups.json").write_text(json.dumps(list(map(str, group))))
    try:
        cgroups.create(group)
        subprocess.run([*cgroups.joining(group), *command], close_fds=False)
    finally:
        _remove(folder)


def _remove(folder: Path) -> None:
    if (record := folder / "cgroups.json").exists():
        cgroups.remove(list(map(Path, json.loads(record.read_text()))))
    shutil.rmtree(folder)


def mount_system_folders() -> None:
    """For a first process, to see its own devices and cgroups."""
    run("umount", "--lazy", "/sys")
    run("mount", "-t", "sysfs", "sysfs", "/sys")
    cgroups.mount_hierarchies()


def mount_empty(folder: str) -> None:
    Path(folder).mkdir(exist_ok=True)
    run("mount", "-t", "tmpfs", "-o", "mode=755", "none", folder)


def serve(handlers: Mapping[str, Callable[..., None]]) -> None:
    """For a first process. Requests run aside, so that a slow one cannot delay the end."""

    def answer(name: str, *arguments: object) -> None:
        problem = None
        try:
            handlers[name](*arguments)
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
        print(json.dumps(problem), flush=True)

    for line in sys.stdin:
        threading.Thread(target=answer, args=json.loads(line)).start()
    os._exit(0)
