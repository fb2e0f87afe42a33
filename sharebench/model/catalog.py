"""A catalog: query variants with their measured durations."""

from dataclasses import dataclass
from pathlib import Path

from sharebench.model.errors import InputError
from sharebench.model.sheet import Row, Sheet


@dataclass(frozen=True, order=True, slots=True)
class Variant:
    """A query, and the predicate on `date_dim` that replaces its own. An empty `range` keeps its own."""

    query: str
    range: str = ""

    def __str__(self) -> str:
        return f"{self.query} ({self.range})" if self.range else self.query


Catalog = dict[Variant, float]
"""Each variant's duration in milliseconds."""


def variant_in(row: Row) -> Variant:
    return Variant(row.text("query", required=True), row.text("range"))


def read_catalog(path: Path) -> Catalog:
    def parse(row: Row) -> tuple[int, Variant, float]:
        if (duration := row.number("duration")) == 0:
            raise ValueError("duration is 0")
        return row.line, variant_in(row), duration

    catalog: Catalog = {}
    for line, variant, duration in Sheet(path, required=("query", "duration"), optional=("range",)).parse(parse):
        if catalog.setdefault(variant, duration) != duration:
            raise InputError(f"{path}, line {line}: {variant} is listed above with another duration. Keep one.")
    return catalog
