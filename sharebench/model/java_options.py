"""The options of Spark's JVMs, which are the same on every target."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from sharebench.model.layout import SMALLEST_HEAP_MIB, Layout

# For every JVM but the executors. The optimising compiler would spend minutes of the measured cores on Spark's planner.
LIGHT_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


def java_options(log_settings_uri: str, class_archive: PurePath | None) -> list[str]:
    options = [f"-Dlog4j2.configurationFile={log_settings_uri}", "-XX:-UsePerfData"]
    # Fewer full collections and page faults while a new JVM grows.
    options += ["-XX:MetaspaceSize=256m", "-XX:+UseTransparentHugePages"]
    return [*options, f"-XX:SharedArchiveFile={class_archive}"] if class_archive else options


def java_properties(options: Sequence[str], layout: Layout) -> dict[str, str]:
    # Under 1,792 MiB Java picks another collector, which on Kubernetes would befall shared alone.
    same_collector = ["-XX:+AlwaysActAsServerClassMachine"] if layout.executor.cpu_limit_millis > 1000 else []
    return {
        "spark.driver.defaultJavaOptions": quoted([*options, *LIGHT_JVM, f"-Xms{SMALLEST_HEAP_MIB}m"]),
        "spark.executor.defaultJavaOptions": quoted(
            [*options, *same_collector, f"-Xms{layout.executor.heap_mib // 2}m"]
        ),
    }


def quoted(options: Sequence[str]) -> str:
    """In the way that both Spark and `shlex` split again."""
    return " ".join('"' + re.sub(r'["\\]', r"\\\g<0>", option) + '"' for option in options)
