"""Where the rig keeps what it builds. All of it can be deleted while no cluster runs."""

import fcntl
import hashlib
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path:
    root = Path(os.environ.get("SHAREBENCH_RIG_CACHE") or platformdirs.user_cache_path("sharebench-rig")).absolute()
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    (root / name).mkdir(exist_ok=True)
    return root / name


def fingerprint(recipe: object) -> str:
    return hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]


@contextmanager
def locked(path: Path, kind: int = fcntl.LOCK_EX) -> Iterator[None]:
    """Lock a file or a folder. The system frees the lock if this process dies."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, kind)
        yield
    finally:
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    try:
        with locked(path, fcntl.LOCK_EX | fcntl.LOCK_NB):
            return False
    except BlockingIOError:
        return True


@contextmanager
def announced(what: str) -> Iterator[None]:
    print(f"rig: building {what}", file=sys.stderr, flush=True)
    began = time.monotonic()
    yield
    print(f"rig: built {what} in {time.monotonic() - began:.0f} s", file=sys.stderr, flush=True)


def cached(name: str, recipe: object, build: Callable[[Path], None]) -> Path:
    """The folder that `build` fills, once for each recipe."""
    entry = cache_folder("built") / f"{name}-{fingerprint(recipe)}"
    entry.mkdir(exist_ok=True)
    # A conda environment cannot be moved, so a marker tells a whole folder from an interrupted one.
    folder, marker = entry / "files", entry / "whole"
    with locked(entry):
        if not marker.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            with announced(name):
                build(folder)
            marker.touch()
    return folder
