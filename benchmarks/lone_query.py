"""Whether the rig can tell mechanisms apart: `python -m benchmarks.lone_query`.

The demo's queries run alone on the demo's data, on one worker and on two. Were the driver's planning what is being
measured, the second worker would not help.
"""

import statistics
import tempfile
from pathlib import Path

from benchmarks.runs import results_of, stack_file
from sharebench.generator.shipped import shipped_workload

TRIALS = 7
GAP_MS = 3500

variants = shipped_workload("bursty-alternating", apps=2, cores=2, scale_factor=5, seed=0).variants
with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    rows = (f"0,{place * GAP_MS},{each.query},{each.range}\n" for place, each in enumerate(variants * TRIALS))
    (folder / "lone.csv").write_text("app,start,query,range\n" + "".join(rows))
    for workers in (1, 2):
        spark = {"spark.executor.instances": workers}
        stack_file(folder / f"{workers}.yaml", mechanism={"layout": "partitioned", "spark": spark})
    results = results_of(folder / "out", folder / "lone.csv", "-m", folder / "1.yaml", "-m", folder / "2.yaml")

for variant in variants:
    one, two = (
        statistics.median(
            row.latency for row in results[workers].run.queries if row.id % len(variants) == variants.index(variant)
        )
        for workers in "12"
    )
    print(f"{variant}: {one:.2f} s on one worker, {two:.2f} s on two, ratio {one / two:.2f}")
one, two = (results[workers].metrics.latency_mean_s for workers in "12")
print(f"mean of all: {one:.2f} s on one worker, {two:.2f} s on two, ratio {one / two:.2f}")
