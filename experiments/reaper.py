"""Leads a process group: `python -m sharebench.experiments.reaper SCRATCH`.

When its standard input closes, which the system sees to even if the parent was killed, it kills the rest of its group
and removes the scratch folder.
"""

import os
import shutil
import sys
import time
from contextlib import suppress

import psutil


def members(group: int) -> list[psutil.Process]:
    """The living processes of a group, other than its leader."""
    found = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if pid != group and os.getpgid(pid) == group and (process := psutil.Process(pid)).status() != "zombie":
                found.append(process)
    return found


def main(scratch: str) -> None:
    sys.stdin.read()
    while living := members(os.getpid()):
        for process in living:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        time.sleep(0.02)
    shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
