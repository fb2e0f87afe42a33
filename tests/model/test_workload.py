import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sharebench.model.catalog import Variant, read_catalog
from sharebench.model.workload import Header, Workload, read_workload, write_workload
from tests.support import problems_of, written

CLEAN = '# lead_in: 1.5\napp,start,duration,query,range\n0,0,2500,q7,"d_moy in (1, 2)"\n1,12000,,q43,\n'
AS_SAVED = {
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": "# lead_in: 1.5;;;;\napp;start;duration;query;range\n0;0;2500,0;q7;d_moy in (1, 2)\n1;12000;;q43;\n",
    "tabs": "# lead_in: 1.5\napp\tstart\tduration\tquery\trange\n0\t0\t2500\tq7\td_moy in (1, 2)\n1\t12000\t\tq43\n",
    "letter case": CLEAN.replace("app,start,duration,query,range", '"App", Start ,DURATION,Query,Range'),
    "title and empty rows": "My workload,,,,\n\n" + CLEAN.replace("\n1,", "\n,,,,\n\n1,") + ",,,,\n",
    "unquoted commas": CLEAN.replace('"', ""),
    "other order": '# lead_in: 1.5\nrange,query,app,start,duration,x\n,q43,1,12e3,,x\n"d_moy in (1, 2)",q7,0,0,2500\n',
}


def rows(workload):
    variants = [workload.variants[number] for number in workload.variant]
    durations = np.nan_to_num(workload.duration_ms, nan=-1).tolist()
    return list(zip(workload.app.tolist(), workload.start_ms.tolist(), durations, variants, strict=True))


@pytest.mark.parametrize("text", [CLEAN, *AS_SAVED.values()], ids=["clean", *AS_SAVED])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text):
    workload = read_workload(written(tmp_path / "w.csv", text))
    assert rows(workload) == [(0, 0, 2500, Variant("q7", "d_moy in (1, 2)")), (1, 12000, -1, Variant("q43"))]
    assert workload.header == Header(apps=2, lead_in=1.5)


def test_every_bad_row_is_named_by_its_line(tmp_path):
    text = "# note\napp;start;query\n0;-5;q1\n0.5;0;q1\n\n0;12.000;q1\n0;0;\n0;nan;q1\n0;0;q1;x\n0;1.7e12;q1\n"
    problems = problems_of(read_workload, written(tmp_path / "w.csv", text))
    causes = ["3: start '-5'", "4: app 0.5", "6: start '12.000' could be thousands", "7: query is empty"]
    causes += ["8: start 'nan'", "9: has 4 values", "10: start 1700000000000 is over 31 days"]
    for problem, cause in zip(problems, causes, strict=True):
        assert f"w.csv, line {cause}" in problem


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("app,begin,query\n0,0,q1\n", "has no header line with the columns app, start, query"),
        ("app,start,query,ranges\n0,0,q1,d_moy = 1\n", "unknown column 'ranges'. Did you mean 'range'?"),
        ("app,start,query\n", "has no rows"),
        ("app,start,query,start\n0,0,q1,1\n", "'start' appears twice"),
        ('app,start,query\n0,0,"q1\n0,1,q2\n', "bad CSV"),
        ("# format: 2\napp,start,query\n0,0,q1\n", "# format: unknown value 2"),
        ("# apps: 1\napp,start,query\n1,0,q1\n", "too few"),
        ("# lead_in: 5\napp,start,query\n0,4999,q1\n", "leaves no query to measure"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, text, message):
    assert message in problems_of(read_workload, written(tmp_path / "w.csv", text))[0]


def test_another_encoding_is_named(tmp_path):
    (tmp_path / "w.csv").write_bytes(CLEAN.encode("utf-16"))
    assert "Save the file as UTF-8" in problems_of(read_workload, tmp_path / "w.csv")[0]


texts = st.text(st.sampled_from("q1 ,;\"'=+-@#é<"), min_size=1, max_size=12).map(str.strip).filter(bool)
arrivals = st.tuples(st.integers(0, 5), st.integers(0, 10**9), st.integers(0, 10**6), st.builds(Variant, texts, texts))


@given(st.lists(arrivals, min_size=1, max_size=20))
def test_what_is_written_reads_back(tmp_path, drawn):
    app, start, duration, variants = zip(*drawn, strict=True)
    known = tuple(set(variants))
    columns = np.array(app), np.array(start), np.array(duration, float), np.array([known.index(v) for v in variants])
    workload = Workload.in_order(Header(apps=6, time_scale=0.2, made_with="a test"), known, *columns)
    write_workload(workload, tmp_path / "w.csv")
    again = read_workload(tmp_path / "w.csv")
    assert rows(again) == sorted(drawn, key=lambda row: (row[1], row[0]))
    assert again.header == workload.header


def test_a_catalog_may_not_give_a_variant_two_durations(tmp_path):
    path = written(tmp_path / "c.csv", "query,range,duration\nq1,,10\nq2,,10\nq1,,20\n")
    assert "line 4: q1 is listed above" in problems_of(read_catalog, path)[0]
