import json

from sharebench.analysis.run import load_run
from sharebench.analysis.verdict import judge
from tests.analysis.folders import add_run, new_sweep
from tests.support import written

NODES = """\
time,interval,node,cores,busy_cores,executor_cores,harness_cores,foreign_cores,memory_mib
2.0,2.0,node-0,1,1.0,1.0,,,512.0
2.0,2.0,all,2,2.0,1.9,0.1,0.0,1024.0
"""


def test_a_run_without_the_columns_and_fields_of_kubernetes_still_opens(tmp_path):
    folder = add_run(sweep := new_sweep(tmp_path, "static"))
    record, timing = (json.loads((folder.path / name).read_text()) for name in ("run.json", "timing.json"))
    del record["node_names"], record["unmeasured"], record["cluster"]["free_cpu_millis"]
    del timing["nodes_before"], timing["nodes_after"]
    written(folder.path / "run.json", json.dumps(record))
    written(folder.path / "timing.json", json.dumps(timing))
    written(folder.nodes, NODES)
    run = load_run(sweep, folder)
    assert (run.record.workers, judge(run).verdict) == (("node-0", "node-1"), "valid")
    assert [(row.memory_mib, row.disk_read_mib_s, row.sent_mib_s) for row in run.nodes] == [
        (512, None, None),
        (1024, None, None),
    ]
