"""Starting Spark's JVMs directly. Its launch scripts would start a further JVM each time, only to print a command."""

import os
import re
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

# What those scripts add, from Spark's JavaModuleOptions. A test compares the two.
MODULE_OPTIONS = (
    "-XX:+IgnoreUnrecognizedVMOptions",
    "--add-modules=jdk.incubator.vector",
    *(
        f"--add-opens=java.base/{package}=ALL-UNNAMED"
        for package in (
            *("java.lang", "java.lang.invoke", "java.lang.reflect", "java.io", "java.net", "java.nio", "java.util"),
            *("java.util.concurrent", "java.util.concurrent.atomic", "jdk.internal.ref", "sun.nio.ch", "sun.nio.cs"),
            *("sun.security.action", "sun.util.calendar"),
        )
    ),
    "--add-opens=java.security.jgss/sun.security.krb5=ALL-UNNAMED",
    "-Dio.netty.tryReflectionSetAccessible=true",
    "-Dio.netty.allocator.type=pooled",
    "-Dio.netty.handler.ssl.defaultEndpointVerificationAlgorithm=NONE",
    "--sun-misc-unsafe-memory-access=allow",
    "--enable-native-access=ALL-UNNAMED",
)
LOG_SETTINGS = Path(__file__).with_name("log4j2.properties")


def spark_home() -> Path:
    spec = find_spec("pyspark")
    assert spec is not None
    assert spec.origin is not None
    return Path(spec.origin).parent


def class_path() -> str:
    """An image lists its jars: Java expands `*` in the disk's order, and a class-data archive holds for one order."""
    listing = spark_home() / "class-path"
    return os.pathsep.join(listing.read_text().splitlines()) if listing.exists() else str(spark_home() / "jars" / "*")


def java_command(java_home: Path, options: Sequence[str], main_class: str, extra_class_path: str = "") -> list[str]:
    # Spark's jars come first: a class-data archive holds only for the class path that it was made with.
    path = os.pathsep.join(filter(None, (class_path(), extra_class_path)))
    return [str(java_home / "bin" / "java"), "-cp", path, *MODULE_OPTIONS, *options, main_class]


def write_properties(path: Path, properties: Mapping[str, str]) -> None:
    """Spark reads its settings from a file, which keeps secrets out of the process list."""

    def escaped(text: str) -> str:
        return re.sub(r"[\\=:\s]", lambda match: f"\\u{ord(match[0]):04x}", text)

    path.write_text("".join(f"{escaped(name)}={escaped(value)}\n" for name, value in properties.items()), "utf-8")
