"""Credentials and permissions of pods."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pulumi
from pulumi_kubernetes.core.v1 import Secret, ServiceAccount
from pulumi_kubernetes.rbac.v1 import Role, RoleBinding

from sharebench.components.site import Site, secret_variable
from sharebench.kube.api import GROUPS, Json
from sharebench.kube.names import ACCESS_KEY, SECRET_KEY
from sharebench.model.platform import ObjectStore


def random_secret(site: Site, parent: pulumi.Resource, name: str, lengths: Mapping[str, int]) -> Secret:
    """The values are drawn each time the program runs, and only the first are kept."""
    values = {key: secrets.token_hex(length // 2) for key, length in lengths.items()}
    body = {"string_data": pulumi.Output.secret(values)}
    return site.declare(Secret, parent, name, body, ignore_changes=["data", "stringData"])


def s3_keys(secret: str | None, prefix: str = "") -> list[Json]:
    return [secret_variable(prefix + key, secret, key) for key in (ACCESS_KEY, SECRET_KEY)] if secret else []


def rule(resource: str, *verbs: str, only: Sequence[str] = ()) -> Json:
    allowed: Json = {"apiGroups": [GROUPS.get(resource, "")], "resources": [resource], "verbs": list(verbs)}
    return {**allowed, "resourceNames": list(only)} if only else allowed


@dataclass(frozen=True)
class Account:
    pod_spec: Json
    resources: list[pulumi.Resource]


def account(
    site: Site, parent: pulumi.Resource, name: str, store: ObjectStore | None = None, rules: Sequence[Json] = ()
) -> Account:
    """A service account, for a pod that needs the API server or is known to the object store by it."""
    if not rules and (not store or store.read_data_secret):
        return Account({}, [])
    annotations = store.service_account_annotations if store else {}
    made: list[pulumi.Resource] = [site.declare(ServiceAccount, parent, name, {}, annotations=annotations)]
    if rules:
        role = site.declare(Role, parent, name, {"rules": list(rules)})
        binding = {
            "role_ref": {"apiGroup": GROUPS["roles"], "kind": "Role", "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": site.settings.namespace}],
        }
        made.append(site.declare(RoleBinding, parent, name, binding, depends_on=[role]))
    return Account({"serviceAccountName": name, "automountServiceAccountToken": bool(rules)}, made)
