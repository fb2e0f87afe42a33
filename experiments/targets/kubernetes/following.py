"""A job set's progress, from its coordinator's log."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import msgspec

from sharebench.experiments.targets.kubernetes.watching import StackWatch
from sharebench.kube import names
from sharebench.kube.api import Api, ApiError, Json
from sharebench.model.job_set import Failed, Finished, Progress

_OUTAGE_PATIENCE = 300.0


def follow(api: Api, stack: str) -> Iterator[Progress]:
    """Ends with `Finished` or `Failed`. Until the coordinator runs, and watches the other pods, that is done here."""
    watch, lines_read, answered = StackWatch(api, stack), 0, time.monotonic()
    has_failed = False
    while True:
        try:
            pod = _coordinator(api, stack)
            answered = time.monotonic()
            if pod and pod["status"]["phase"] != "Pending":
                for line in islice(api.follow_log(pod["metadata"]["name"]), lines_read, None):
                    lines_read += 1
                    with suppress(msgspec.DecodeError):  # A warning, or a trace.
                        progress = msgspec.json.decode(line, type=Progress)
                        has_failed |= isinstance(progress, Failed)
                        yield progress
                        if isinstance(progress, Finished):
                            return
            if (not pod and lines_read) or not api.get("jobs", f"{names.job_set(stack)}-coordinator"):
                found: Failed | None = Failed("the coordinator's pod was deleted")
            else:
                found = watch.failure() if not pod or pod["status"]["phase"] != "Running" else None
            if found:
                yield from () if has_failed else (found,)
                return
        except ApiError:
            if time.monotonic() - answered > _OUTAGE_PATIENCE:
                raise
        time.sleep(0.3)


def _coordinator(api: Api, stack: str) -> Json | None:
    labels = {names.JOB_SET: names.job_set(stack), names.ROLE: "coordinator"}
    return next(iter(api.find("pods", names.selector(labels))), None)
