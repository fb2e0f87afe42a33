import csv
import json
import os
import re
import subprocess

import pytest

from benchmarks.runs import COMMAND
from sharebench.experiments.dataset import Dataset
from sharebench.generator.ranges import DATE_COLUMNS
from sharebench.model import tpcds
from sharebench.model.cache import CACHE_VARIABLE
from tests.support import problems_of, wait_for


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path))
    return tmp_path


def ensure(scale_factor, *tables):
    return Dataset(scale_factor).ensure(tables, lambda *_: None)


def start_making(table):
    command = [*COMMAND, "data", "--table", table, "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=os.environ)


def test_the_expected_rows_are_those_of_the_specification(outside_data):
    with (outside_data / "tpcds" / "sf1_row_counts.csv").open() as file:
        specified = {row["table"]: int(row["rows"]) for row in csv.DictReader(file)}
    assert {name: facts.rows for name, facts in tpcds.TABLES.items()} == specified | {"reason": 75}


def test_a_tenth_of_store_sales_may_fall_short_of_a_tenth():
    assert ensure(0.1, "store_sales")["store_sales"].rows < 0.09 * tpcds.TABLES["store_sales"].rows


@pytest.mark.parametrize("scale_factor", [0.01, 0.5, 2.5])
def test_any_scale_factor_passes_its_checks(scale_factor):
    manifests = ensure(scale_factor, "web_returns", "item", "date_dim")
    assert manifests["date_dim"].rows == 73049
    assert set(re.findall(r"d_\w+", manifests["date_dim"].schema)) == DATE_COLUMNS
    assert "i_current_price DECIMAL(7, 2)" in manifests["item"].schema


def test_a_wrong_row_count_is_refused_and_not_kept(monkeypatch):
    monkeypatch.setitem(tpcds.TABLES, "store", tpcds.TableFacts(13, 0.1, "slower"))
    assert "made 12 rows of store" in problems_of(ensure, 1, "store")[0]
    assert not (Dataset(1).folder / "store").exists()


def test_a_table_is_made_once_and_again_only_when_damaged():
    ensure(1, "item")
    (file,) = (Dataset(1).folder / "item").glob("*.parquet")
    whole, made = file.read_bytes(), file.stat().st_mtime_ns
    ensure(1, "item")
    assert file.stat().st_mtime_ns == made
    file.write_bytes(whole[:1000])
    ensure(1, "item")
    assert file.read_bytes() == whole


def test_a_second_process_waits_and_uses_what_the_first_made():
    processes = [start_making("store_sales") for _ in range(2)]
    outputs = [process.communicate() for process in processes]
    assert [json.loads(out)["rows"] for out, _ in outputs] == [{"store_sales": 2880404}] * 2
    assert sum("Making TPC-DS data" in err for _, err in outputs) == 1


def test_a_killed_write_leaves_nothing_and_the_next_succeeds(cache):
    process = start_making("store_sales")
    wait_for(lambda: list(cache.glob("scratch/*/store_sales/*")))
    process.kill()
    process.communicate()
    wait_for(lambda: not list(cache.glob("scratch/*")))
    assert Dataset(1).manifest("store_sales") is None
    assert ensure(1, "store_sales")["store_sales"].rows == 2880404


def test_data_that_the_disk_cannot_hold_is_refused_before_any_is_made(cache):
    assert "needs about" in problems_of(ensure, 100_000, *tpcds.TABLES)[0]
    assert not list(cache.iterdir())
