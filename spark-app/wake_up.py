"""Waking a thread on time while every core is busy."""

import ctypes
import os
import platform
import struct
import sys
import time
from contextlib import suppress

# Python has no wrapper for this system call, and glibc only a recent one.
_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}.get(platform.machine()) if sys.platform == "linux" else None
_SLICE_NANOSECONDS = 100_000  # The shortest allowed.
_libc = ctypes.CDLL(None)


def ask_for_real_time() -> None:
    """Put this thread, and those that it starts, ahead of all ordinary ones. Only some users may, root among them."""
    if sys.platform == "linux":
        with suppress(PermissionError):
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))


def ask_for_short_slices() -> None:
    """Since Linux 6.12, a thread with a shorter time slice preempts others when it wakes, rather than queueing.

    It gets no more CPU time, and needs no privilege. Older kernels ignore the request.
    """
    if _SCHED_SETATTR and os.sched_getscheduler(0) == os.SCHED_OTHER:
        nice = os.getpriority(os.PRIO_PROCESS, 0)
        attributes = struct.pack("IIQiIQQQ", 48, os.SCHED_OTHER, 0, nice, 0, _SLICE_NANOSECONDS, 0, 0)
        _libc.syscall(_SCHED_SETATTR, 0, attributes, 0)


def sleep_until(deadline: float) -> None:
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(left)
