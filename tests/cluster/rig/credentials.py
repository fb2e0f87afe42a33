"""What a cluster's parts know each other by. One certificate is the authority, the server and the kubelets' client."""

import base64
import json
import secrets
from dataclasses import dataclass
from pathlib import Path

from tests.cluster.rig import network
from tests.cluster.rig.commands import run

CONTEXT = "sharebench-rig"


@dataclass(frozen=True)
class Credentials:
    folder: Path

    @property
    def key(self) -> Path:
        return self.folder / "cluster.key"

    @property
    def certificate(self) -> Path:
        return self.folder / "cluster.crt"

    @property
    def tokens(self) -> Path:
        return self.folder / "tokens.csv"

    @property
    def inner_kubeconfig(self) -> Path:
        return self.folder / "inner.kubeconfig"

    def create(self) -> str:
        """Returns the administrator's token."""
        addresses = ",".join(f"IP:{each}" for each in ("127.0.0.1", network.CONTROL_PLANE, network.API_SERVICE))
        names = "DNS:kubernetes.default,DNS:kubernetes.default.svc,DNS:kubernetes.default.svc.cluster.local"
        run(
            *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "30", "-subj", f"/CN={CONTEXT}"),
            *("-addext", f"subjectAltName={addresses},{names}"),
            *("-addext", "keyUsage=digitalSignature,keyEncipherment,keyCertSign"),
            *("-keyout", self.key, "-out", self.certificate),
        )
        token = secrets.token_hex(32)
        _write_private(self.tokens, f"{token},administrator,1,system:masters\n")
        server = f"https://{network.CONTROL_PLANE}:{network.API_PORT}"
        self.write_kubeconfig(self.inner_kubeconfig, server, token, select_context=True)
        return token

    def write_kubeconfig(self, path: Path, server: str, token: str, *, select_context: bool = False) -> Path:
        authority = base64.b64encode(self.certificate.read_bytes()).decode()
        kubeconfig = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": CONTEXT, "cluster": {"server": server, "certificate-authority-data": authority}}],
            "users": [{"name": CONTEXT, "user": {"token": token}}],
            "contexts": [{"name": CONTEXT, "context": {"cluster": CONTEXT, "user": CONTEXT}}],
            **({"current-context": CONTEXT} if select_context else {}),
        }
        _write_private(path, json.dumps(kubeconfig, indent=2))
        return path


def _write_private(path: Path, text: str) -> None:
    path.touch(mode=0o600)
    path.write_text(text)
