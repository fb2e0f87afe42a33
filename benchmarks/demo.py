"""The demo from an empty cache: `python -m benchmarks.demo [--without-java]`."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.runs import COMMAND

with tempfile.TemporaryDirectory() as scratch:
    environment = os.environ | {"SHAREBENCH_CACHE": f"{scratch}/cache"}
    if "--without-java" in sys.argv:
        # Spark itself calls a few of the system's programs.
        (programs := Path(scratch, "bin")).mkdir()
        for name in ("bash", "chmod", "getconf", "id", "rm"):
            (programs / name).symlink_to(shutil.which(name))
        environment |= {"PATH": str(programs), "JAVA_HOME": ""}
    began = time.perf_counter()
    subprocess.run([*COMMAND, "demo", "--out", f"{scratch}/out"], env=environment, check=True)
    print(f"demo: {time.perf_counter() - began:.0f} s")
