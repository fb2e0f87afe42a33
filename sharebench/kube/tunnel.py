"""Reaching a service through the API server, so that none needs to be exposed."""

import re
import select
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import kubernetes

from sharebench.kube import names
from sharebench.kube.api import Api
from sharebench.kube.survey import is_ready
from sharebench.model.errors import InputError

_IN_CLUSTER = re.compile(r"http://([-a-z0-9]+)\.([-a-z0-9]+)\.svc(?:\.[-a-z0-9.]+)?(?::(\d+))?/?")


@contextmanager
def reachable(api: Api, url: str | None) -> Iterator[str | None]:
    """A URL on loopback for that of a Service. Any other is left as it is."""
    if not (match := _IN_CLUSTER.fullmatch(url or "")):
        yield url
        return
    api = api.in_namespace(match[2])
    pod, port = _behind(api, match[1], int(match[3] or 80))

    class Forward(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            # The client library swaps a method of its ApiClient during the call, so each connection needs its own.
            call = kubernetes.client.CoreV1Api(kubernetes.client.ApiClient(api.configuration))
            with suppress(OSError, kubernetes.client.ApiException):  # The caller sees its connection close.
                forward = kubernetes.stream.portforward(
                    call.connect_get_namespaced_pod_portforward, pod, api.namespace, ports=str(port)
                )
                with closing(forward):
                    _relay(self.request, forward.socket(port))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Forward) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def _behind(api: Api, name: str, port: int) -> tuple[str, int]:
    spec = (api.get("services", name) or {}).get("spec", {})
    targets = [each["targetPort"] for each in spec.get("ports", ()) if each["port"] == port and "selector" in spec]
    for pod in filter(is_ready, api.find("pods", names.as_selector(spec["selector"])) if targets else ()):
        ports = (each for container in pod["spec"]["containers"] for each in container.get("ports", ()))
        named = {each.get("name"): each["containerPort"] for each in ports}
        return pod["metadata"]["name"], named.get(targets[0], targets[0])
    raise InputError(f"no pod of the Service {name} in namespace '{api.namespace}' is ready on port {port}.")


def _relay(near: socket.socket, far: socket.socket) -> None:
    while True:
        for source in select.select([near, far], [], [])[0]:
            if not (data := source.recv(1 << 20)):
                return
            (far if source is near else near).sendall(data)
