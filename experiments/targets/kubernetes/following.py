"""A job set's progress, from its coordinator's log."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import msgspec

from sharebench.components.connection import has_ended, has_failed
from sharebench.experiments.targets.kubernetes.watching import StackWatch
from sharebench.kube import names
from sharebench.kube.api import Api, ApiError, Json, unless
from sharebench.kube.survey import is_ready
from sharebench.model.job_set import Failed, Finished, Progress

_OUTAGE_PATIENCE = 300.0


def follow(api: Api, stack: str) -> Iterator[Progress]:
    """Ends with `Finished` or `Failed`. Until the coordinator runs, and watches the other pods, that is done here."""
    watch, lines_read, last_answer, told_of_failure = StackWatch(api, stack), 0, time.monotonic(), False
    while True:
        try:
            pod = _coordinator(api, stack)
            for line in islice(_log(api, pod), lines_read, None):
                lines_read += 1
                with suppress(msgspec.DecodeError):  # A warning, or a trace.
                    yield (progress := msgspec.json.decode(line, type=Progress))
                    told_of_failure |= isinstance(progress, Failed)
                    if isinstance(progress, Finished):
                        return
            if end := _end_without_log(api, stack, pod, watch):
                yield from () if told_of_failure else (end,)
                return
            last_answer = time.monotonic()
        except ApiError as error:
            if error.status in (401, 403) or time.monotonic() - last_answer > _OUTAGE_PATIENCE:
                raise
        time.sleep(0.3)


def _log(api: Api, pod: Json | None) -> Iterator[bytes]:
    if pod and pod["status"]["phase"] != "Pending":
        # It may be silent for long. It is unreadable once its container has failed to start, or its node is down.
        with unless(0, 400, 404, *(() if is_ready(pod) else (500,))):
            yield from api.follow_log(pod["metadata"]["name"], "coordinator")


def _end_without_log(api: Api, stack: str, pod: Json | None, watch: StackWatch) -> Failed | Finished | None:
    job = api.get("jobs", f"{names.job_set(stack)}-coordinator")
    if (not pod or pod["status"]["phase"] != "Running") and (failure := watch.failure()):
        return failure
    if not job or (has_failed(job) and not pod):
        return Failed("the coordinator's pod was deleted")
    return Finished() if has_ended(job) and (not pod or pod["status"]["phase"] == "Succeeded") else None


def _coordinator(api: Api, stack: str) -> Json | None:
    labels = {names.JOB_SET: names.job_set(stack), names.ROLE: "coordinator"}
    return next(iter(api.find("pods", names.selector(labels))), None)
