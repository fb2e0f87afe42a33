from hypothesis import given
from hypothesis import strategies as st

from sharebench.app.pods.dataset import parts_of, shared_out
from sharebench.model.tpcds import TABLES


@given(st.sets(st.sampled_from(sorted(TABLES)), min_size=1), st.floats(0.001, 300), st.integers(1, 64))
def test_every_part_is_made_once_and_no_pod_has_much_more_than_another(tables, scale_factor, pods):
    parts = [part for table in sorted(tables) for part in parts_of(table, scale_factor)]
    assert {part.table for part in parts} == tables
    assert len({part.receipt for part in parts}) == len(parts)
    shares = shared_out(parts, pods)
    assert (len(shares), sorted(part for share in shares for part in share)) == (pods, sorted(parts))
    sizes = [[part.mebibytes for part in share] for share in shares]
    fullest = max(sizes, key=sum)
    assert sum(fullest) - min(fullest) <= min(map(sum, sizes)) + 1e-6
