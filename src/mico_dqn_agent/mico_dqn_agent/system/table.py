"""A CSV file of ours that a spreadsheet may have saved. What the user added stays, and new rows follow its style."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from mico_dqn_agent.system.files import write_atomically
from mico_env.settings import InputError

BOM = "\ufeff"  # by which Excel knows UTF-8
DELIMITERS = ",;\t|"
FORMULA_STARTS = ("=", "+", "-", "@")
AS_TEXT = "'"  # before a cell, it keeps a spreadsheet from running it
ERRORS = "surrogateescape"  # notes in a Windows code page come back as the same bytes
DECIMAL = re.compile(r"-?\d+([.,])\d+\s*%?")
THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([.,'’\s])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")  # 5,120 may be either

Row = list[str]
Cell = str | float


def _name(heading: str) -> str:
    return heading.strip().lower().replace(" ", "_")


class Table:
    """The first of `columns` tells one row from another. A missing file is an empty table."""

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self.path = path
        self._columns = columns
        text = path.read_bytes().decode(errors=ERRORS) if path.exists() else ""
        self._bom = BOM * text.startswith(BOM)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self.ends_mid_line = not text.endswith(("\n", "\r"))
        lines = io.StringIO(text.removeprefix(BOM), newline="").readlines() or [",".join(columns)]
        try:
            above, self._delimiter, headings = self._find_headings(lines)
            self._head = "".join(lines[:above])
            self._headings, *self.rows = csv.reader(lines[above:], delimiter=self._delimiter, strict=True)
        except csv.Error as error:
            raise InputError(f"{path}: damaged: {error}; is a quotation mark missing?") from None
        self.places = {name: headings.index(name) for name in columns if name in headings}
        for name in self.places:
            if headings.count(name) > 1:
                raise InputError(f"{path}: two columns are called '{name}'; rename one")
        cells = (self.text(row, name) for row in self.rows for name in columns[1:])
        decimals = (DECIMAL.fullmatch(cell) for cell in cells if not THOUSANDS.fullmatch(cell))
        self._points = {match[1] for match in decimals if match}  # the marks that are plainly decimal
        self._point = "," if "," in self._points else "."

    def _find_headings(self, lines: Sequence[str]) -> tuple[int, str, list[str]]:
        """The number of lines above them, the delimiter, and their names."""
        key, *others = self._columns
        for above, line in enumerate(lines):
            for delimiter in DELIMITERS:
                names = [_name(cell) for cell in next(csv.reader([line], delimiter=delimiter))]
                if key in names and any(name in names for name in others):
                    return above, delimiter, names
        raise InputError(f"{self.path}: no line has the headings {key}, {others[0]}, ...; save it as CSV in UTF-8")

    def text(self, row: Row, column: str) -> str:
        place = self.places.get(column, len(row))
        return row[place].strip().removeprefix(AS_TEXT) if place < len(row) else ""

    def number(self, row: Row, column: str) -> float:
        """NaN for an empty cell."""
        text = self.text(row, column)
        plain = text.replace("−", "-")
        if grouped := THOUSANDS.fullmatch(plain):
            mark = grouped[1]
            is_clear = grouped[2] or grouped[3]
            if not is_clear and mark in self._points and len(self._points) > 1:
                raise InputError(f"{self.path}: {column} is {text!r}, among both decimal points and commas; use one")
            if is_clear or mark != self._point:
                plain = plain.replace(mark, "")
        try:
            value = float(plain.replace(",", ".").removesuffix("%") or math.nan)
        except ValueError:
            raise InputError(f"{self.path}: {column} is {text!r:.40}; expected a number") from None
        return value / 100 if plain.endswith("%") else value

    def put(self, row: Row, values: Mapping[str, Cell]) -> Row:
        """Sets those of our columns that the file has."""
        row.extend([""] * (len(self._headings) - len(row)))
        for name in values.keys() & self.places.keys():
            if isinstance(value := values[name], str):
                row[self.places[name]] = AS_TEXT * value.lstrip().startswith(FORMULA_STARTS) + value
            else:
                row[self.places[name]] = str(value).replace(".", self._point)
        return row

    def _encoded(self, rows: Sequence[Row], head: str = "") -> bytes:
        csv.writer(text := io.StringIO(), delimiter=self._delimiter, lineterminator=self._newline).writerows(rows)
        return (head + text.getvalue()).encode(errors=ERRORS)

    def save(self) -> None:
        write_atomically(self.path, self._encoded([self._headings, *self.rows], self._bom + self._head))

    def append(self, values: Mapping[str, Cell]) -> None:
        """Adds a row to the saved file."""
        with self.path.open("ab") as file:
            file.write(self._encoded([self.put([], values)]))
