"""The dataset's two jobs: `generate TASK POD` makes one pod's share of the files, and `register TASK` checks all."""

import math
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from sharebench.app.application import Application, Jvm, keep_data_libraries_out
from sharebench.app.pods.entry import run
from sharebench.app.tables import check_rows, generator_command, rows_and_schema
from sharebench.kube.object_store import RemoteFolder
from sharebench.kube.tasks import DatasetTask
from sharebench.model.errors import InputError
from sharebench.model.job_set import Table
from sharebench.model.tpcds import can_be_split, estimated_mebibytes

_MEBIBYTES_IN_A_PART = 256
_RECEIPTS = "_receipts/"


class Part(NamedTuple):
    table: str
    number: int
    of: int
    mebibytes: float

    @property
    def receipt(self) -> str:
        return f"{_RECEIPTS}{self.table}.{self.number}.json"


class File(msgspec.Struct, frozen=True):
    """A part's receipt lists its files once they are uploaded. A small table's later parts have none."""

    name: str
    size: int
    rows: int
    schema: str


def parts_of(table: str, scale_factor: float) -> list[Part]:
    mebibytes = estimated_mebibytes(table, scale_factor)
    count = math.ceil(mebibytes / _MEBIBYTES_IN_A_PART) if can_be_split(table, scale_factor) else 1
    return [Part(table, number, count, mebibytes / count) for number in range(1, count + 1)]


def shared_out(parts: Sequence[Part], pods: int) -> list[list[Part]]:
    """The largest first, each to the pod with the least so far."""
    shares: list[list[Part]] = [[] for _ in range(pods)]
    loads = [0.0] * pods
    for part in sorted(parts, key=lambda part: -part.mebibytes):
        shares[pod := loads.index(min(loads))].append(part)
        loads[pod] += part.mebibytes
    return shares


def generate(task: DatasetTask, pod: int) -> None:
    store = RemoteFolder(task.place)
    made = store.sizes(_RECEIPTS)
    parts = [part for table in task.tables for part in parts_of(table, task.scale_factor)]
    for part in shared_out(parts, task.pods)[pod]:
        if part.receipt in made:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            command = [*generator_command(part.table, task.scale_factor, part.of), f"--part={part.number}", "--quiet"]
            subprocess.run(command, cwd=scratch, check=True)
            files = []
            for file in Path(scratch).rglob("*.parquet"):
                files.append(File(f"{part.table}/{file.name}", file.stat().st_size, *rows_and_schema(file)))
                store.upload(file, files[-1].name)
            store.write(part.receipt, msgspec.json.encode(files))
        print(f"Made part {part.number} of {part.of} of {part.table}.", flush=True)


def register(task: DatasetTask) -> None:
    keep_data_libraries_out()
    with tempfile.TemporaryDirectory() as scratch:
        jvm = Jvm(task.spark_properties, Path(scratch))  # It starts while the files are checked.
        store = RemoteFolder(task.place)
        tables = [_checked(store, table, task.scale_factor) for table in task.tables]
        jvm.connect()
        application = Application(jvm)
        application.register_tables(task.database, tables)
        application.stop()


def _checked(store: RemoteFolder, table: str, scale_factor: float) -> Table:
    receipts = (store.read(part.receipt) for part in parts_of(table, scale_factor))
    files = [file for receipt in receipts for file in msgspec.json.decode(receipt, type=list[File])]
    if store.sizes(f"{table}/") != {file.name: file.size for file in files}:
        raise InputError(f"{store.place / table} has other files than were made. Delete {store.place}, and try again.")
    check_rows(table, scale_factor, sum(file.rows for file in files))
    return Table(table, files[0].schema, (store.place / table).for_spark)


def main(job: str, task_json: str, pod: str = "") -> None:
    task = DatasetTask.model_validate_json(task_json)
    generate(task, int(pod)) if job == "generate" else register(task)


if __name__ == "__main__":
    run(main)
