"""The queries are the real ones."""

import json
import os
from decimal import Decimal
from pathlib import Path
from unittest import mock

import pytest

from benchmarks.rig import application, tables_at
from sharebench.app.jvm import MODULE_OPTIONS
from sharebench.generator.queries import resolve
from sharebench.model.catalog import Variant
from sharebench.model.tpcds import TABLES

pytestmark = [pytest.mark.spark, pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")]


@pytest.fixture(scope="module")
def spark():
    with mock.patch.dict(os.environ), application(1, tables_at(1, TABLES)) as opened:
        yield opened


def answer(spark, query, dates=""):
    return [tuple(row) for row in spark.session.sql(resolve(Variant(query, dates), Path()).sql).collect()]


def test_the_answers_are_those_of_the_specification(spark):
    assert answer(spark, "q96") == [(870,)]
    assert answer(spark, "q42")[0] == (2000, 7, "Home", Decimal("458017.85"))
    assert answer(spark, "q13")[0][-1] == Decimal("14195.66")
    assert len(answer(spark, "q3")) == 89


def test_a_range_changes_the_dates_and_nothing_else(spark):
    assert answer(spark, "q43", "d_year = 2000") == answer(spark, "q43") != answer(spark, "q43", "d_year = 2001")


def test_the_plan_that_q12_executes_keeps_its_window_and_sort(spark):
    def operators(plan):
        return {plan["nodeName"]}.union(*map(operators, plan["children"]))

    def executed(action):
        list(spark.new_events())
        action()
        events = map(json.loads, b"".join(spark.new_events()).splitlines())
        return operators([event["sparkPlanInfo"] for event in events if "sparkPlanInfo" in event][-1])

    sql = resolve(Variant("q12"), Path()).sql
    names = executed(spark.prepare("test", sql))
    assert {"Window", "Sort", "TakeOrderedAndProject"} <= names
    assert any(name.startswith("Overwrite") for name in names), "it ends in a write to the sink, not in a count"


def test_jvms_get_the_options_that_sparks_own_launcher_gives(spark):
    launcher = spark.session._jvm.org.apache.spark.launcher.JavaModuleOptions.defaultModuleOptions()
    assert set(launcher.split()) == set(MODULE_OPTIONS)
