"""Measures the shipped catalog: `python -m benchmarks.catalog > generator/catalogs/tpcds.csv`."""

import csv
import statistics
import sys
import time
from pathlib import Path

from benchmarks.rig import application, tables_at
from sharebench.experiments.targets.local.machine import Machine
from sharebench.generator.queries import resolve
from sharebench.generator.shipped import CATALOG_SCALE_FACTOR
from sharebench.model.catalog import Variant

RANGES = ("d_year = 2000", "d_year between 1999 and 2001", "d_year between 1998 and 2002")
VARIANTS = [
    *(Variant(query, dates) for query in ("q1", "q7", "q10", "q12", "q13", "q27", "q43") for dates in RANGES),
    *(Variant(query) for query in ("q3", "q42", "q96")),
]
WARM_UPS, TRIALS = 2, 3

queries = {variant: resolve(variant, Path()) for variant in VARIANTS}
times = {variant: [] for variant in VARIANTS}
with application(2, tables_at(CATALOG_SCALE_FACTOR, {name for q in queries.values() for name in q.tables})) as spark:
    for _ in range(WARM_UPS + TRIALS):
        for variant, query in queries.items():
            began = time.perf_counter()
            spark.prepare("catalog", query.sql)()
            times[variant].append(round((time.perf_counter() - began) * 1000))

print(f"# Lone queries on a worker of one core ({Machine.detect().processor}), at scale factor {CATALOG_SCALE_FACTOR}.")
print(f"# Milliseconds: the median, least and most of {TRIALS} trials, after {WARM_UPS} passes of warm-up.")
writer = csv.writer(sys.stdout, lineterminator="\n")
writer.writerow(["query", "range", "duration", "min_duration", "max_duration"])
for variant in VARIANTS:
    trials = times[variant][WARM_UPS:]
    writer.writerow([variant.query, variant.range, statistics.median(trials), min(trials), max(trials)])
