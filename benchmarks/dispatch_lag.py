"""Dispatch lag with every core busy, beside a loop that polls every 100 ms: `python -m benchmarks.dispatch_lag`.

Real Spark runs under shared. Each app keeps a long query on both workers, and submits short ones meanwhile, first
singly at random times and then in bursts of four. The polling loop follows the same times, during the same run.
"""

import random
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

from benchmarks.runs import results_of, stack_file
from sharebench.model.rows import ALL_NODES
from sharebench.model.store import SweepFolder

HALF_SECONDS = 70
QUERIES_IN_A_HALF = 200
POLL_SECONDS = 0.1
QUERIES = {
    "heavy": "SELECT max(sha2(string(id), 512)) FROM range(0, 11000000, 1, 32)",
    "light": "SELECT 1 FROM range(0, 1, 1, 1)",
}


def poll(out, times, lags):
    while not (timing := next(filter(None, (run.read_timing() for run in SweepFolder(out).runs())), None)):
        time.sleep(POLL_SECONDS)
    for due in times:
        while (now := time.time() - timing.start_epoch) < due:
            time.sleep(POLL_SECONDS)
        lags.append(now - due)


def described(lags):
    median, p99, most = np.percentile(lags, [50, 99, 100]) * 1000
    return f"median {median:.2f} ms, p99 {p99:.2f} ms, most {most:.2f} ms, of {len(lags)}"


draw = random.Random()
singles = [(draw.randrange(2), draw.uniform(2, HALF_SECONDS)) for _ in range(QUERIES_IN_A_HALF)]
bursts = [(draw.randrange(2), draw.uniform(1, 2) * HALF_SECONDS) for _ in range(QUERIES_IN_A_HALF // 4)] * 4
rows = [(app, round(start * 1000), "light") for app, start in singles + bursts]
rows += [(turn % 2, turn * 2000, "heavy") for turn in range(HALF_SECONDS)]
with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    for name, sql in QUERIES.items():
        (folder / f"{name}.sql").write_text(sql)
    (folder / "lag.csv").write_text("app,start,query\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    polled = []
    threading.Thread(
        target=poll, args=(folder / "out", sorted(row[1] / 1000 for row in rows), polled), daemon=True
    ).start()
    stack = stack_file(folder / "shared.yaml", mechanism={"layout": "colocated"}, warm_up_cap=20)
    run = results_of(folder / "out", folder / "lag.csv", "-m", stack)["shared"].run

samples = [row for row in run.nodes if row.node == ALL_NODES]
busy = np.array([row.busy_cores / row.cores for row in samples])
at = np.searchsorted([row.time for row in samples], [row.scheduled for row in run.queries])
under_load = [row for row, load in zip(run.queries, busy[at], strict=True) if load > 0.98]
print(f"{len(under_load)} of {len(run.queries)} queries were due in a second in which the cores were over 98% busy")
print("single queries:", described([row.dispatch_lag for row in under_load if row.scheduled < HALF_SECONDS]))
print("bursts of four:", described([row.dispatch_lag for row in under_load if row.scheduled >= HALF_SECONDS]))
print("all:", described([row.dispatch_lag for row in under_load]))
print("polling:", described(polled))
