"""What goes wrong is reported with its cause, long before Pulumi's own ten minutes. benchmarks/ has the times."""

import json
import os
import signal

import psutil
import pytest

from tests.cluster import faults
from tests.support import wait_for

pytestmark = pytest.mark.cluster


def assert_reported(bench, fault):
    printed = bench.cli("up", fault.stack, code=fault.code, seconds=150).stderr
    assert all(words in printed for words in fault.words), printed
    assert "Traceback" not in printed.partition("last lines")[0]


@pytest.mark.parametrize("fault", [faults.crashing_driver, faults.unplaceable_executor])
def test_a_job_set_that_cannot_run_says_why(bench, fault):
    assert_reported(bench, fault(bench))
    (run,) = bench.json("collect", "--out", fault.__name__, code=1)["runs"]
    assert run["verdict"] == "spoiled"
    assert fault(bench).words[1] in run["reasons"][0]


@pytest.mark.parametrize("fault", [faults.bad_image, pytest.param(faults.oversized_server, marks=pytest.mark.slow)])
def test_a_platform_that_cannot_start_says_why_and_can_be_removed(empty, fault):
    assert_reported(empty, fault(empty))
    empty.cli("down", "platform", "--yes")
    assert empty.leftovers() == []


def test_plain_pulumi_ends_with_the_cause_of_a_crash(bench):
    fault = faults.crashing_driver(bench)
    bench.pulumi("stack", "select", "--create", fault.stack)
    assert "its JVM exited" in bench.pulumi_up(fault.stack, code=None, seconds=150).stdout
    assert f"pulumi destroy -s {fault.stack}" in bench.pulumi_up(fault.stack, code=None, seconds=150).stdout


def test_a_plan_in_which_only_the_drivers_fit_is_refused_before_any_pod_starts(bench):
    bench.mechanism("tight", "colocated")
    running = len([pod for pod in bench.objects("pods") if pod["status"]["phase"] == "Running"])
    bench.kubectl("create", "quota", "few", f"--hard=pods={running + 3}")
    try:
        wait_for(lambda: json.loads(bench.kubectl("get", "quota", "few", "--output=json"))["status"].get("used"))
        assert "need pods=7, and the quota 'few' has pods=3 left" in bench.cli("up", "tight", code=2).stderr
        checks = {each["name"]: each["status"] for each in bench.json("doctor", code=2)["checks"]}
        assert (checks["tight"], checks["permissions"], checks["storage"]) == ("fail", "ok", "ok")
    finally:
        bench.kubectl("delete", "quota", "few")
    bench.set("tight", cluster={"nodes": 2, "heap_per_node": "64t"})
    assert "must hold 2 executors" in bench.cli("up", "tight", code=2).stderr
    assert bench.objects(stack="tight") == []


def kill_half_way(bench, *arguments):
    update = bench.start(*arguments)
    wait_for(lambda: bench.objects("deployments"))
    os.killpg(update.pid, signal.SIGKILL)
    update.communicate()


def test_down_after_a_killed_update_leaves_nothing(empty):
    kill_half_way(empty, "up", "platform")
    empty.cli("down", "platform", "--yes")
    assert empty.leftovers() == []
    state = str(empty.home / "state")
    variables = (each.info["environ"] or {} for each in psutil.process_iter(["environ"]))
    assert not any(each.get("XDG_STATE_HOME") == state for each in variables)


@pytest.mark.slow
def test_up_after_a_killed_update_completes_it(empty):
    kill_half_way(empty, "up", "platform")
    empty.cli("up", "platform")
    empty.pulumi("preview", "-s", "platform", "--expect-no-changes")
    empty.mechanism("small", "partitioned", [(0, 0, "q43"), (1, 0, "nap")])

    run = empty.start("run", "--mechanism", "small", "--target", "kubernetes", "--out", "killed")
    wait_for(lambda: empty.objects("secrets", stack="small"))
    run.kill()  # Its Pulumi is left running.
    run.wait()
    assert empty.json("run", "--mechanism", "small", "--target", "kubernetes")["runs"][0]["verdict"] == "valid"
    empty.cli("down", "platform", "--yes")
    assert empty.leftovers() == []


@pytest.mark.slow
def test_a_wrong_key_to_the_users_own_s3_is_reported_and_the_right_one_works(platform, empty):
    assert_reported(empty, faults.wrong_s3_key(empty, platform))
    faults.use_as_own_s3(empty, platform)
    empty.cli("up", "platform")
    assert empty.objects(role="minio") == []
    empty.mechanism("small", "partitioned", [(0, 0, "q43"), (1, 0, "nap")])
    assert empty.json("run", "--mechanism", "small", "--target", "kubernetes")["runs"][0]["verdict"] == "valid"

    faults.use_as_own_s3(empty, platform, AWS_SECRET_ACCESS_KEY="changed-since")
    assert_reported(empty, faults.Fault("small", 1, ("coordinator", "last lines", "SignatureDoesNotMatch")))
