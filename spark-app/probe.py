"""What a machine's processor is, and how fast it is just now."""

import hashlib
import platform
import re
import time
from pathlib import Path


def processor_name() -> str:
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    return named[1] if named else platform.machine()


def probe_seconds() -> float:
    return min(_time_fixed_work() for _ in range(10))


def _time_fixed_work() -> float:
    began = time.thread_time()
    hashlib.pbkdf2_hmac("sha512", b"speed", b"probe", 10_000)
    return time.thread_time() - began
