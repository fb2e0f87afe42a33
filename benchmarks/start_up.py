"""From launch to usable tables, beside a plain PySpark script on the same cluster: `python -m benchmarks.start_up`.

The clock stops when every table is registered and a row has been read from one, which needs an executor.
"""

import json
import os
import statistics
import subprocess
import sys
import time

import msgspec

from benchmarks.rig import standalone, tables_at
from sharebench.model.tpcds import TABLES

TRIALS = 3
TABLE_SETS = {
    "all 24 tables": list(TABLES),
    "the demo's 3 tables": ["store_sales", "date_dim", "store"],
}
# Only what it takes to join this cluster, and the same executor size.
NEEDED = (
    "spark.master",
    "spark.authenticate",
    "spark.executor.resource",
    "spark.executor.cores",
    "spark.executor.memory",
)

PLAIN = """
from pyspark.sql import SparkSession
spark = SparkSession.builder.config(map=given["properties"]).getOrCreate()
for table in given["tables"]:
    spark.read.parquet(table["location"]).createOrReplaceTempView(table["name"])
"""
SHAREBENCH = """
import pathlib, tempfile
from sharebench.app.application import Application, Jvm, keep_data_libraries_out
from sharebench.model.job_set import Table
keep_data_libraries_out()
jvm = Jvm(given["properties"], pathlib.Path(tempfile.mkdtemp()))
jvm.connect()
application = Application(jvm)
application.open_tables([Table(**table) for table in given["tables"]])
spark = application.session
"""
SCRIPT = """
import json, sys
given = json.load(sys.stdin)
{}
assert spark.sql("SELECT * FROM store LIMIT 1").collect()
print("usable", flush=True)
spark.stop()
"""


def seconds_until_usable(body, properties, tables, cluster):
    environment = os.environ | cluster.environment | {"TMPDIR": str(cluster.processes.scratch)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", SCRIPT.format(body)], env=environment, text=True, **pipes) as script:
        with script.stdin:
            json.dump({"properties": properties, "tables": msgspec.to_builtins(tables)}, script.stdin)
        assert "usable\n" in script.stdout
        seconds = time.perf_counter() - began
    time.sleep(2)  # For its JVMs to exit.
    return seconds


with standalone(apps=2) as (cluster, ours):
    plain = {name: value for name, value in ours.items() if name.startswith(NEEDED)}
    for label, names in TABLE_SETS.items():
        tables = tables_at(1, names)
        pairs = [
            (
                seconds_until_usable(PLAIN, plain, tables, cluster),
                seconds_until_usable(SHAREBENCH, ours, tables, cluster),
            )
            for _ in range(TRIALS)
        ]
        theirs, own = map(statistics.median, zip(*pairs, strict=True))
        ratios = [first / second for first, second in pairs]
        print(
            f"{label}: plain PySpark {theirs:.1f} s, ShareBench {own:.1f} s, "
            f"ratio {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f} in {TRIALS} pairs)"
        )
