"""TPC-DS as Parquet in the user's cache. Each table is made when first needed, and appears whole or not at all."""

import math
import shutil
import subprocess
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import msgspec

from sharebench.app.tables import check_rows, generator_command, rows_and_schema
from sharebench.experiments.processes import ProcessGroup, log_tail
from sharebench.model.cache import CACHE_VARIABLE, cache_folder, check_cache, exclusive
from sharebench.model.errors import InputError, Problems, did_you_mean
from sharebench.model.files import MIB, nearest_existing, write_text
from sharebench.model.job_set import Table
from sharebench.model.tpcds import GENERATOR, TABLES, estimated_mebibytes
from sharebench.model.units import gibibytes

_MANIFEST = "_manifest.json"  # Spark passes over names that start with an underscore.
_MEBIBYTES_IN_A_FILE = 1024


class Manifest(msgspec.Struct, frozen=True):
    rows: int
    schema: str
    file_sizes: dict[str, int]


@dataclass(frozen=True)
class Dataset:
    scale_factor: float

    @property
    def folder(self) -> Path:
        return cache_folder() / "data" / f"tpcds-{metadata.version(GENERATOR)}" / f"scale-{self.scale_factor:g}"

    def manifest(self, table: str) -> Manifest | None:
        """None unless the table's files are all there, at the sizes that they had when they were checked."""
        with suppress(OSError, msgspec.DecodeError):
            manifest = msgspec.json.decode((self.folder / table / _MANIFEST).read_bytes(), type=Manifest)
            if manifest.file_sizes == _file_sizes(self.folder / table):
                return manifest
        return None

    def check(self, tables: Iterable[str]) -> None:
        """Refuse unknown tables, and what the disk has no room for."""
        problems = Problems()
        for table in (tables := sorted(tables)):
            if table not in TABLES:
                problems.add(f"TPC-DS has no table '{table}'. {did_you_mean(table, TABLES)}")
        problems.raise_any()
        needed = sum(self._mebibytes(table) for table in tables if not self.manifest(table))
        check_cache()
        existing = nearest_existing(self.folder)
        if needed > (free := shutil.disk_usage(existing).free / MIB):
            raise InputError(
                f"the data at scale factor {self.scale_factor:g} needs about {gibibytes(needed)}, and {existing} has "
                f"{gibibytes(free)} free.\nUse a lower --scale-factor, or set {CACHE_VARIABLE} to a larger disk."
            )

    def ensure(self, tables: Iterable[str], on_progress: Callable[[str, float], None]) -> dict[str, Manifest]:
        """Make the tables that are missing. Progress is a sentence, and the part of the whole that is done."""
        self.check(tables := sorted(tables))
        total = sum(self._mebibytes(table) for table in tables if not self.manifest(table))
        done = 0.0
        manifests = {}

        def tell(doing: str, written: float = 0) -> None:
            on_progress(doing, min(1.0, (done + written) / max(total, 1)))

        for table in tables:
            if not (manifest := self.manifest(table)):
                with exclusive(self.folder / table, lambda: tell("Waiting for another process that is making data")):
                    manifest = self.manifest(table) or self._make(table, tell)
                done += self._mebibytes(table)
            manifests[table] = manifest
        return manifests

    def tables(self, manifests: dict[str, Manifest]) -> list[Table]:
        return [Table(name, manifest.schema, str(self.folder / name)) for name, manifest in manifests.items()]

    def _mebibytes(self, table: str) -> float:
        return estimated_mebibytes(table, self.scale_factor)

    def _make(self, table: str, tell: Callable[[str, float], None]) -> Manifest:
        parts = math.ceil(self._mebibytes(table) / _MEBIBYTES_IN_A_FILE)
        with ProcessGroup() as processes:
            staged, log = processes.scratch / table, processes.scratch / "generator.log"
            generator = processes.start(table, generator_command(table, self.scale_factor, parts), log)
            while generator.returncode is None:
                with suppress(FileNotFoundError):  # The generator renames a file as it finishes it.
                    written = sum(file.stat().st_size for file in staged.glob("*")) / MIB
                    tell(f"Making TPC-DS data at scale factor {self.scale_factor:g}", written)
                with suppress(subprocess.TimeoutExpired):
                    generator.wait(0.25)
            if generator.returncode:
                raise InputError(f"{GENERATOR} could not make {table} (exit {generator.returncode}):\n{log_tail(log)}")
            manifest = self._inspect(staged)
            write_text(staged / _MANIFEST, msgspec.json.encode(manifest).decode())
            shutil.rmtree(self.folder / table, ignore_errors=True)
            staged.rename(self.folder / table)
        return manifest

    def _inspect(self, folder: Path) -> Manifest:
        sizes = _file_sizes(folder)
        files = [rows_and_schema(folder / name) for name in sizes]
        check_rows(folder.name, self.scale_factor, rows := sum(rows for rows, _ in files))
        return Manifest(rows, files[0][1], sizes)


def _file_sizes(folder: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in folder.glob("*.parquet")}
