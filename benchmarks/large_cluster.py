"""Planning and declaring a job set for a large cluster, under Pulumi's mocks."""

import time

from tests.components.mocks import declared, large_job_set

for nodes, apps in ((200, 50), (1000, 100)):
    for layout in ("partitioned", "elastic", "colocated"):
        began = time.perf_counter()
        resources = declared(large_job_set(layout, nodes, apps))
        print(
            f"{layout}, {nodes} nodes, {apps} apps: {len(resources)} resources in {time.perf_counter() - began:.2f} s"
        )
