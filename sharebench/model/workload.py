"""A workload: which app submits which query at which offset. Its file counts in milliseconds."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sharebench.model.catalog import Variant, variant_in
from sharebench.model.cells import guarded
from sharebench.model.errors import InputError
from sharebench.model.files import replacing
from sharebench.model.settings import MAX_APPS, AppCount
from sharebench.model.sheet import Row, Sheet
from sharebench.model.strict import Strict, dotted, validate

MAX_QUERIES = 10_000_000
MAX_SECONDS = 31 * 24 * 3600
_BLOCK = 50_000


class Header(Strict):
    """The `# name: value` lines at the top of the file."""

    format: Literal[1] = 1
    apps: AppCount
    lead_in: Annotated[float, Field(ge=0)] = 0.0
    time_scale: Annotated[float, Field(gt=0, le=1000)] = 1.0
    made_with: str = ""


@dataclass(frozen=True, eq=False)
class Workload:
    """Columns with one entry for each query, in order of start. A query's id is its position."""

    header: Header
    variants: tuple[Variant, ...]
    app: NDArray[np.int64]
    start_ms: NDArray[np.int64]
    duration_ms: NDArray[np.float64]  # Expected. NaN where it is unknown.
    variant: NDArray[np.int64]  # A position in `variants`.

    @classmethod
    def in_order(
        cls,
        header: Header,
        variants: tuple[Variant, ...],
        app: NDArray[np.int64],
        start_ms: NDArray[np.int64],
        duration_ms: NDArray[np.float64],
        variant: NDArray[np.int64],
    ) -> "Workload":
        order = np.argsort(start_ms * MAX_APPS + app, kind="stable")
        used = np.bincount(variant, minlength=len(variants)) > 0
        kept = tuple(each for each, is_used in zip(variants, used, strict=True) if is_used)
        renumbered = (np.cumsum(used) - 1)[variant[order]]
        return cls(header, kept, app[order], start_ms[order], duration_ms[order], renumbered)

    def __len__(self) -> int:
        return len(self.app)

    @property
    def expected_seconds(self) -> float:
        return float((self.start_ms + np.nan_to_num(self.duration_ms)).max()) / 1000


def read_workload(path: Path) -> Workload:
    numbers: dict[Variant, int] = {}

    def parse(row: Row) -> tuple[float, float, float, int]:
        app, start = row.number("app"), row.number("start")
        if not app.is_integer() or app >= MAX_APPS:
            raise ValueError(f"app {app:g} is not a whole number below {MAX_APPS}")
        if start > MAX_SECONDS * 1000:
            raise ValueError(f"start {start:.0f} is over 31 days; it counts milliseconds from the workload's start")
        return app, start, row.number("duration", default=math.nan), numbers.setdefault(variant_in(row), len(numbers))

    sheet = Sheet(path, required=("app", "start", "query"), optional=("range",), free_text="range")
    app, start, duration, variant = np.array(sheet.parse(parse)).T
    header = _read_header(sheet, apps=int(app.max()) + 1)
    if header.lead_in > np.rint(start.max()) / 1000:
        raise InputError(f"{path}: the lead-in of {header.lead_in:g} s leaves no query to measure.")
    apps, starts, variants = np.rint([app, start, variant]).astype(np.int64)
    return Workload.in_order(header, tuple(numbers), apps, starts, duration, variants)


def write_workload(workload: Workload, path: Path) -> None:
    def quoted(text: str) -> str:
        return '"' + guarded(text).replace('"', '""') + '"' if text else ""

    endings = [f"{quoted(variant.query)},{quoted(variant.range)}\n" for variant in workload.variants]
    durations = np.rint(np.nan_to_num(workload.duration_ms, nan=-1)).astype(np.int64)
    columns = (workload.app, workload.start_ms, durations, workload.variant)
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.writelines(f"# {name}: {value}\n" for name, value in workload.header if value != "")
        file.write("app,start,duration,query,range\n")
        # By hand and in blocks: the csv module is several times slower, as it quotes the same texts on every row.
        for first in range(0, len(workload), _BLOCK):
            rows = zip(*(column[first : first + _BLOCK].tolist() for column in columns), strict=True)
            file.write("".join([f"{app},{at},{ms if ms >= 0 else ''},{endings[which]}" for app, at, ms, which in rows]))


def _read_header(sheet: Sheet, apps: int) -> Header:
    fields: dict[str, object] = {"apps": apps}
    for comment in sheet.comments:
        name, _, text = (part.strip() for part in comment.partition(":"))
        if (name := re.sub(r"[ -]", "_", name.lower())) in Header.model_fields:
            fields[name] = text if name == "made_with" else _number_or_text(text)
    header = validate(Header, fields, lambda location: f"{sheet.path}: # {dotted(location)}")
    if header.apps < apps:
        raise InputError(f"{sheet.path}: '# apps: {header.apps}' is too few for a row of app {apps - 1}.")
    return header


def _number_or_text(text: str) -> int | float | str:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text
