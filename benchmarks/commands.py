"""The time and memory of the quick commands, at the usual size and at ten times it: `python -m benchmarks.commands`."""

import os
import statistics
import subprocess
import tempfile
import time

from benchmarks.runs import COMMAND


def measure(label, arguments, trials=3, code=0):
    times, peak = [], 0
    for _ in range(trials):
        began = time.perf_counter()
        process = subprocess.Popen([*COMMAND, *arguments.split()], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        times.append(time.perf_counter() - began)
        assert os.waitstatus_to_exitcode(status) == code, arguments
        peak = max(peak, usage.ru_maxrss)
    print(f"{label}: {statistics.median(times):.2f} s, {peak / 1024:.0f} MiB")


with tempfile.TemporaryDirectory() as scratch:
    measure("--help", "--help", trials=21)
    measure("doctor", "doctor")
    for queries in (24_000, 240_000):
        for kind, flags in (("random", "60"), ("constant", "2.5"), ("bursty", "4 --interval 4")):
            flags = f"--duration {queries // 2} --intensity {flags} --out {scratch}/w.csv"
            measure(f"generate {kind}, about {queries:,} queries", f"generate {kind} {flags}")
        # Refused only once the workload has been read and every query checked.
        measure(f"check a plan of {queries:,} queries", f"run {scratch}/w.csv -m static --heap-per-node 9t", code=2)
