"""Users' CSV files, as spreadsheets and people really save them."""

import csv
import difflib
import io
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from sharebench.model.cells import unguarded
from sharebench.model.errors import InputError, Problems
from sharebench.model.files import MIB, read_text

MAX_BYTES = 1024 * MIB
MAX_LINES_ABOVE_HEADER = 100
MAX_PROBLEMS = 20
_SEPARATORS = ",;\t|"
_GROUPED_OR_DECIMAL = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")

Parsed = TypeVar("Parsed")


@dataclass(slots=True)
class Row:
    line: int
    cells: dict[str, str]
    separator: str

    def text(self, column: str, *, required: bool = False) -> str:
        text = self.cells.get(column, "").strip()
        if required and not text:
            raise ValueError(f"{column} is empty")
        return unguarded(text)

    def number(self, column: str, *, default: float | None = None) -> float:
        """A finite number that is not negative."""
        text = self.text(column, required=default is None)
        if not text and default is not None:
            return default
        # Files with semicolons come from places where a point may group thousands.
        if ("," in text or self.separator == ";") and _GROUPED_OR_DECIMAL.fullmatch(text):
            raise ValueError(f"{column} '{text}' could be thousands or decimals; write it without grouping")
        try:
            number = float(text.replace(",", "."))
        except ValueError:
            number = math.nan
        if not 0 <= number < math.inf:
            raise ValueError(f"{column} '{text[:40]}' is not a plain number of 0 or more")
        return number


class Sheet:
    """A table whose header holds `required`, in any case and order, below any title or comment lines.

    `free_text` names a column that may hold unquoted separators when it comes last.
    """

    def __init__(self, path: Path, required: Sequence[str], optional: Sequence[str], free_text: str = "") -> None:
        self.path = path
        self._free_text = free_text
        self._lines = io.StringIO(read_text(path, MAX_BYTES))
        above: list[str] = []
        for line in islice(self._lines, MAX_LINES_ABOVE_HEADER):
            for separator in _SEPARATORS:
                columns = [name.strip(' "\n\t').lower() for name in line.split(separator)]
                if set(required) <= set(columns):
                    self._separator, self._columns, self._header_line = separator, columns, len(above) + 1
                    self.comments = [text[1:].strip() for text in above if text.startswith("#")]
                    self._check_header(optional)
                    return
            above.append(line.strip(f' "\n{_SEPARATORS}'))
        raise InputError(f"{path}: has no header line with the columns {', '.join(required)}.")

    def parse(self, parse_row: Callable[[Row], Parsed]) -> list[Parsed]:
        """Parse every row that is not empty. A ValueError from `parse_row` is reported with its line."""
        problems = Problems()
        parsed = []
        for line, cells in self._records():
            try:
                parsed.append(parse_row(self._row(line, cells)))
            except ValueError as error:
                problems.add(f"{self.path}, line {line}: {error}.")
                if len(problems) == MAX_PROBLEMS:
                    problems.add(f"{self.path}: stopped reading after {MAX_PROBLEMS} problems.")
                    break
        problems.raise_any()
        if not parsed:
            raise InputError(f"{self.path}: has no rows below its header.")
        return parsed

    def _check_header(self, optional: Sequence[str]) -> None:
        # Further columns are passed over, so a misspelt optional one would be lost without a word.
        for name in set(optional) - set(self._columns):
            if close := difflib.get_close_matches(name, self._columns, n=1, cutoff=0.8):
                place = f"{self.path}, line {self._header_line}"
                raise InputError(f"{place}: unknown column '{close[0]}'. Did you mean '{name}'?")
        while not self._columns[-1]:
            self._columns.pop()
        if repeated := [name for name in self._columns if name and self._columns.count(name) > 1]:
            raise InputError(f"{self.path}, line {self._header_line}: the column '{repeated[0]}' appears twice.")

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(self._lines, delimiter=self._separator, strict=True)
        try:
            for cells in reader:
                while cells and not cells[-1].strip():
                    cells.pop()
                if cells and not cells[0].startswith("#"):
                    yield self._header_line + reader.line_num, cells
        except csv.Error as error:
            raise InputError(f"{self.path}, line {self._header_line + reader.line_num}: bad CSV: {error}.") from None

    def _row(self, line: int, cells: list[str]) -> Row:
        last = len(self._columns) - 1
        if len(cells) > len(self._columns):
            if self._columns[last] != self._free_text:
                raise ValueError(f"has {len(cells)} values for {len(self._columns)} columns; quote what holds commas")
            cells[last:] = [self._separator.join(cells[last:])]
        return Row(line, dict(zip(self._columns, cells, strict=False)), self._separator)
