"""Running programs, and waiting for their effects."""

import shlex
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Word = str | Path


class RigError(Exception):
    """The rig failed, not the code under test."""


def run(*command: Word, input: str | None = None, **options: Any) -> str:
    done = subprocess.run(command, input=input or "", capture_output=True, text=True, **options)
    if done.returncode:
        output = f"{tail(done.stdout)}\n{tail(done.stderr)}".strip()
        raise RigError(f"`{shlex.join(map(str, command))}` exited with code {done.returncode}:\n{output}")
    return done.stdout


def succeeds(*command: Word) -> bool:
    return subprocess.run(command, input=b"", capture_output=True).returncode == 0


def start(log: Path, *command: Word, **options: Any) -> subprocess.Popen[bytes]:
    with log.open("ab") as output:
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options)


def wait_until(condition: Callable[[], object], what: str, patience: float = 180) -> None:
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() > deadline:
            raise RigError(f"waited {patience:.0f} s for {what}")
        time.sleep(0.2)


def tail(text: str, lines: int = 30) -> str:
    return "\n".join(text.splitlines()[-lines:])
