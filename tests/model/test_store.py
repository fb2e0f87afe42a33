import json

from hypothesis import given
from hypothesis import strategies as st

from sharebench.model.records import SweepRecord
from sharebench.model.rows import NodeRow, QueryRow, append_rows, read_rows
from sharebench.model.store import SweepFolder
from tests.support import problems_of

RECORD = SweepRecord(created="2027-01-01T00:00:00+00:00", seed=1, target="local", runs=())


def row(number, error=""):
    return QueryRow(number, 0, "=1+1", "", 0.0, 0.001, 0.001, 1.25, "ok", error)


def test_a_folder_in_use_is_never_written_again(tmp_path):
    SweepFolder(tmp_path).create(RECORD)
    assert "already in use" in problems_of(SweepFolder(tmp_path).create, RECORD.model_copy(update={"seed": 2}))[0]
    assert SweepFolder(tmp_path).read_record() == RECORD


def test_an_unknown_format_version_is_refused_by_name(tmp_path):
    (tmp_path / "sweep.json").write_text(json.dumps({"format_version": 99, "new": "field"}))
    (problem,) = problems_of(SweepFolder(tmp_path).read_record)
    assert "has format version 99, and this ShareBench reads version 1" in problem


@given(st.data())
def test_a_file_cut_anywhere_gives_its_whole_rows(tmp_path, data):
    path = tmp_path / "queries.csv"
    path.unlink(missing_ok=True)
    rows = [row(number, 'é, "quoted"') for number in range(3)]
    for each in rows:
        append_rows(path, [each])
    kept = path.read_bytes()[: data.draw(st.integers(0, path.stat().st_size))]
    path.write_bytes(kept)
    assert read_rows(path, QueryRow) == rows[: max(0, kept.count(b"\n") - 1)]


def test_text_is_no_formula_and_takes_one_line(tmp_path):
    append_rows(path := tmp_path / "queries.csv", [row(0, "two\nlines")])
    assert path.read_text().splitlines()[1:] == ["0,0,'=1+1,,0.0,0.001,0.001,1.25,ok,two lines"]


def test_what_is_unknown_stays_unknown(tmp_path):
    append_rows(path := tmp_path / "nodes.csv", [node := NodeRow(1.0, 1.0, "node-0", 1, 0.5, 0.0, None, None, 9.0)])
    assert read_rows(path, NodeRow) == [node]
