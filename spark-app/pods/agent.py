"""Keeps the image on its node, and tells a coordinator what the node is, how fast, and what its clock says."""

import json
import os
import platform
import socket
import time
from contextlib import suppress
from pathlib import Path

from sharebench.app.probe import probe_seconds, processor_name
from sharebench.kube.names import AGENT_PORT

_REST_SECONDS = 0.5


def main() -> None:
    """It reads nothing from a caller, and rests between answers, so a stray one cannot load the node."""
    dual = socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if dual else socket.AF_INET
    with socket.create_server(("", AGENT_PORT), family=family, dualstack_ipv6=dual) as server:
        while True:
            with suppress(ConnectionError), server.accept()[0] as caller:
                caller.sendall(f"{time.time()}\n".encode())
                caller.sendall(json.dumps(_reading()).encode())
            time.sleep(_REST_SECONDS)


def _reading() -> dict[str, object]:
    return {
        "boot_id": Path("/proc/sys/kernel/random/boot_id").read_text().strip(),
        "processor": processor_name(),
        "system": f"{platform.system()} {platform.release()}",
        "cpus": sorted(os.sched_getaffinity(0)),
        "machine_cpus": os.cpu_count(),
        "probe": probe_seconds(),
    }


if __name__ == "__main__":
    main()
