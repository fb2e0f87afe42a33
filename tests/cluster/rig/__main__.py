"""Run a test cluster by hand, or rebuild the Spark image for those that run."""

import argparse
import shlex
import signal
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from tests.cluster.rig import RigError, pulumi_environment, running_cluster, spark_image, unavailable


def stay_up(folder: Path) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder.mkdir(parents=True, exist_ok=True)
    script, partial = folder / "env.sh", folder / ".env.sh"
    script.unlink(missing_ok=True)
    variables = pulumi_environment()
    with running_cluster() as cluster:
        variables |= {"KUBECONFIG": str(cluster.kubeconfig), "KUBE_CONTEXT": cluster.context}
        variables |= {f"{name.upper()}_IMAGE": reference for name, reference in asdict(cluster.images).items()}
        partial.write_text("".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items()))
        partial.replace(script)
        print(f"The cluster runs until this process is stopped. Its logs are in {cluster.folder}.")
        print(f". {shlex.quote(str(script))} && kubectl --context {cluster.context} get nodes", flush=True)
        try:
            signal.pause()
        finally:
            script.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.cluster.rig", description=__doc__)
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("folder", nargs="?", type=Path, help="start a cluster, and write env.sh to this folder")
    choice.add_argument("--image", action="store_true", help="build the Spark image, and print its reference")
    options = parser.parse_args()
    if reason := unavailable():
        raise RigError(reason)
    if options.image:
        print(spark_image())
    else:
        with suppress(KeyboardInterrupt):
            stay_up(options.folder)


if __name__ == "__main__":
    try:
        main()
    except RigError as error:
        sys.exit("\n".join([f"error: {error}", *getattr(error, "__notes__", ())]))
