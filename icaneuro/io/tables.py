"""Tables as people save them, and the tables that we write."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

import numpy as np

from icaneuro.config.text import read_text
from icaneuro.core.arrays import Vector
from icaneuro.errors import InputError
from icaneuro.io.files import atomic
from icaneuro.io.result import Table

MISSING = {"", "n/a", "na", "nan", "#n/a"}
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,17})")
REAL = re.compile(r"-?((0|[1-9][0-9]*)(\.[0-9]+)?(e[-+][0-9]+)?|inf)|n/a")
CELL = re.compile(r'("(?:[^"]|"")*"|[^\t\n]*?)(\t|\r?\n)')


@dataclass(frozen=True)
class Sheet:
    """The text of a user's table. A missing value is ""."""

    path: Path
    names: list[str]  # empty where the first row holds numbers only
    rows: list[list[str]]
    lines: list[int]  # where each row is in the file

    def find(self, *names: str) -> int | None:
        """The first of these columns that there is, whatever its case and spacing."""
        keys = [column_key(name) for name in self.names]
        return next((keys.index(key) for key in map(column_key, names) if key in keys), None)

    def text(self, column: int) -> list[str]:
        return [row[column] for row in self.rows]

    def numbers(self, column: int) -> Vector:
        """NaN where a value is missing."""
        cells = self.text(column)
        values = [number(cell) for cell in cells]
        wrong = [row for row, value in enumerate(values) if value is None]
        if not wrong and any("," in cell for cell in cells):
            wrong = _rows_with_unclear_comma(cells)
        if wrong:
            name = self.names[column] if self.names else column + 1
            raise InputError(
                f"{self.path}, line {self.lines[wrong[0]]}: {cells[wrong[0]]!r} in column {name} "
                "is not a plain number. Write it as 1234.5, or n/a if it is missing."
            )
        return np.array(values, np.float64)


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def number(cell: str) -> float | None:
    """NaN for an empty cell, and None for one that is not a number."""
    try:
        value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-") or "nan")
    except ValueError:
        return None
    return None if "_" in cell or abs(value) == float("inf") else value


def _rows_with_unclear_comma(cells: list[str]) -> list[int]:
    """1,234 is a decimal only if the column has a value such as 0,5 and no decimal point."""
    commas = [row for row, cell in enumerate(cells) if "," in cell]
    grouped = all(re.fullmatch(r"\D?[1-9]\d{0,2},\d{3}", cells[row]) for row in commas)
    return commas if grouped or any("." in cell for cell in cells) else []


def read_sheet(path: Path) -> Sheet:
    """Read a table with any usual separator, passing over comments, a title and empty rows."""
    text = re.sub(r'(?im)\A"?sep=.*$|^[ \t]*#(?![\t,;]|n/a).*$', "", read_text(path))
    try:
        rows = _split(text)
    except csv.Error as error:
        raise InputError(f"{path}: not a table ({error}). Save it as CSV or TSV.") from None
    if not rows:
        raise InputError(f"{path}: the table is empty. Check the path.")
    rows = _without_title(rows)
    first_line = min(rows)
    named = any(number(_value(cell)) is None for cell in rows[first_line])
    width = len(rows[first_line])
    for line, row in rows.items():
        if any(row[width:]) or (len(row) < width and not named):
            raise InputError(
                f"{path}, line {line}: has {len(row)} values, and line {first_line} has {width}. "
                "Give every row the same columns, and put values that hold the separator in quotes."
            )
        row += [""] * (width - len(row))
    used = [column for column in range(width) if any(row[column] for row in rows.values())]
    header = rows.pop(first_line) if named else []
    names = [header[column] or f"column_{column + 1}" for column in used] if named else []
    cells = [[_value(row[column]) for column in used] for row in rows.values()]
    return Sheet(path, _distinct(names), cells, list(rows))


def read_table(path: Path) -> Table:
    """A user's table as columns of text. Without a header, they are column_1, column_2, ..."""
    sheet = read_sheet(path)
    names = sheet.names or [f"column_{column + 1}" for column in range(len(sheet.rows[0]))]
    return {name: np.array(sheet.text(column), str) for column, name in enumerate(names)}


def _value(cell: str) -> str:
    return "" if len(cell) < 5 and cell.lower() in MISSING else cell


def _split(text: str) -> dict[int, list[str]]:
    """The rows that hold something, by line number."""
    lines = [re.sub(r'"[^"]*"', "x", line) for line in text.split("\n") if line.strip()][:50]
    # A decimal comma goes with tabs, semicolons or spaces, so those are tried first.
    marks = [mark for mark in "\t;|," if 2 * sum(mark in line for line in lines) > len(lines)]
    last = lines[-1].split() if lines else []
    numeric = len(last) > 1 and all(number(_value(cell)) is not None for cell in last)
    if numeric and marks in ([], [","]) and not any(cell.endswith(",") for cell in last):
        split = (line.split() for line in text.split("\n"))
        return {line: [x.strip('"') for x in row] for line, row in enumerate(split, 1) if row}
    mark = [*marks, "\t"][0]
    reader = csv.reader(StringIO(text), delimiter=mark, skipinitialspace=mark != "\t")
    rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
    return {line: row for line, row in rows if any(row)}


def _without_title(rows: dict[int, list[str]]) -> dict[int, list[str]]:
    """A title is a lone cell of text above a header that has several."""
    filled = {line: sum(map(bool, row)) for line, row in list(rows.items())[:10]}
    start = next((line for line, count in filled.items() if count > 1), 0)
    above = ["".join(rows[line]) for line in filled if line < start]
    if above and all(number(cell) is None for cell in [*above, *filter(None, rows[start])]):
        return {line: row for line, row in rows.items() if line >= start}
    return rows


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name}.{seen[name]}")
    return distinct


def write_table(path: Path, table: Table | Iterable[Table]) -> None:
    """Write tab-separated values with n/a for what is missing. Text stays text in a spreadsheet.

    A long table can come in parts that have the same columns.
    """
    with atomic(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        for index, part in enumerate([table] if isinstance(table, dict) else table):
            if index == 0:
                file.write("\t".join(map(_text_cell, part)) + "\n")
            columns = [_cells(np.asarray(values)) for values in part.values()]
            file.writelines("\t".join(row) + "\n" for row in zip(*columns, strict=True))


def read_written(path: Path) -> Table:
    """The table that `write_table` was given."""
    rows: list[list[str]] = [[]]
    for cell, end in CELL.findall(path.read_bytes().decode("utf-8-sig")):
        rows[-1].append(cell)
        if end != "\t":
            rows.append([])
    if len({len(row) for row in rows[:-1]}) > 1 or rows[-1]:
        raise InputError(f"{path}: the table was changed or cut. Run the analysis again.")
    return {_text(name): _column(cells) for name, *cells in zip(*rows[:-1], strict=True)}


def _cells(values: Vector) -> list[str]:
    if values.dtype.kind == "b":
        return ["true" if value else "false" for value in values]
    if values.dtype.kind in "iuf":
        return ["n/a" if cell == "nan" else cell for cell in values.astype(str).tolist()]
    cells = [_text_cell(str(value)) if value != "" else "n/a" for value in values]
    if _column(cells).dtype.kind != "U":  # quotes keep text such as 10 from becoming a number
        return [f'"{value}"' for value in values]
    return cells


def _text_cell(text: str) -> str:
    if text.startswith(FORMULA_STARTS) and not REAL.fullmatch(text):
        text = "'" + text
    if text in ("", "n/a") or re.search(r'[\t\r\n"]', text):
        return '"' + text.replace('"', '""') + '"'
    return text


def _text(cell: str) -> str:
    if cell == "n/a":
        return ""
    return (cell[1:-1].replace('""', '"') if cell.startswith('"') else cell).removeprefix("'")


def _column(cells: list[str]) -> Vector:
    if cells and set(cells) <= {"true", "false"}:
        return np.array([cell == "true" for cell in cells])
    if cells and all(map(WHOLE.fullmatch, cells)):
        return np.array(cells, np.int64)
    if all(map(REAL.fullmatch, cells)):
        return np.array(["nan" if cell == "n/a" else cell for cell in cells], np.float64)
    return np.array([_text(cell) for cell in cells], str)
