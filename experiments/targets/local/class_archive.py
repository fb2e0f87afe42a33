"""A class-data archive of Spark, which spares each JVM from parsing and checking some 15,000 classes."""

import hashlib
import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sharebench.app.jvm import spark_home
from sharebench.experiments.processes import ProcessGroup, python_module
from sharebench.experiments.targets.local.java import Java
from sharebench.experiments.targets.local.standalone import spark_environment
from sharebench.model.cache import cache_folder, exclusive
from sharebench.model.java_options import LIGHT_JVM

_KEEP_UNUSED_SECONDS = 14 * 24 * 3600


def archive_path(java: Java) -> Path:
    """The JVM ignores an archive once a jar's path, size or time differs, so all of those go into its name."""
    jars = [(str(jar), (stat := jar.stat()).st_size, stat.st_mtime) for jar in spark_home().glob("jars/*.jar")]
    return cache_folder() / "classes" / f"{hashlib.sha256(repr((java, jars)).encode()).hexdigest()[:16]}.jsa"


@contextmanager
def making_archive(archive: Path, java: Java, on_wait: Callable[[], None]) -> Iterator[None]:
    """Make the archive, if it is missing, while the block runs. A Java that cannot make one leaves it missing."""
    with exclusive(archive, on_wait):
        if archive.exists():
            archive.touch()
            yield
            return
        _remove_unused(archive.parent)
        with ProcessGroup() as processes:
            staged = processes.scratch / archive.name
            options = [*LIGHT_JVM, f"-XX:ArchiveClassesAtExit={staged}", f"-Djava.io.tmpdir={processes.scratch}"]
            command = python_module("sharebench.app.training", shlex.join(options))
            training = processes.start(
                "training", command, archive.with_suffix(".log"), environment=spark_environment(java, processes.scratch)
            )
            yield
            on_wait()
            if training.wait() == 0 and staged.exists():
                staged.rename(archive)


def _remove_unused(folder: Path) -> None:
    for file in folder.glob("[!.]*"):
        if time.time() - file.stat().st_mtime > _KEEP_UNUSED_SECONDS:
            file.unlink(missing_ok=True)
