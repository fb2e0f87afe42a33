"""Whether a namespace would admit a pod. A dry run tells, and needs no right to read the cluster's policies."""

from sharebench.components.site import container, pod_template
from sharebench.kube import names
from sharebench.kube.api import Api, ApiError, Json
from sharebench.kube.demand import Demand
from sharebench.model.platform_settings import PodSettings


def refusal(api: Api, pods: PodSettings, image: str, demand: Demand, spec: Json | None = None) -> str | None:
    pod = pod_template(pods, names.PART_OF, container("trial", image, ["true"], demand), spec or {})
    pod["metadata"]["generateName"] = "sharebench-trial-"
    try:
        api.create("pods", pod, dry_run=True)
    except ApiError as error:
        if error.status not in (400, 403, 422):
            raise
        # Quotas are checked last, so all else admitted it. They are reckoned with elsewhere.
        return None if "exceeded quota" in str(error) else str(error).rpartition("is forbidden: ")[2]
    return None
