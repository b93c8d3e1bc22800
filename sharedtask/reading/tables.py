"""Tables as people save them: any delimiter, a title above the header, an index column, blank rows.

Cells stay text, so that words such as `null` and `nan` survive.
"""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO

from sharedtask.errors import BadFile, Faults, quoted
from sharedtask.reading.archives import is_workbook, unpack
from sharedtask.reading.text import open_text
from sharedtask.reading.workbooks import workbook_rows

DELIMITERS = ",;\t|"
LINES_ABOVE_HEADER = 30
LONGEST_HEADER = 100_000
MOST_CELLS = 5_000_000
EXCEL_ROWS = 1_048_576
INDEX_NAMES = re.compile(r"|unnamed \d+|index|x|v1")
Row = tuple[int, list[str]]
HeaderTest = Callable[[list[str]], bool]

# The 2013 form holds all of a label's ids in one cell, far past the default of 131,072 characters.
csv.field_size_limit(2**31 - 1)


class NoHeader(BadFile):
    def __init__(self, first_line: str) -> None:
        super().__init__(f"No header was found. The file starts with {quoted(first_line.strip(), 60)}.")


def key(name: str) -> str:
    """A column's name, whatever its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", " ", name.casefold()).strip()


@dataclass
class Table:
    header: list[str]
    rows: Iterator[Row]
    """Each row that is not blank, with its line number, padded to the width of the header."""
    delimiter: str = ","
    keys: list[str] = field(init=False)

    def __post_init__(self) -> None:
        while self.header and not self.header[-1].strip():
            self.header = self.header[:-1]
        self.header = [name.strip() for name in self.header]
        self.keys = [key(name) for name in self.header]
        self.rows = self._filled(self.rows)

    def _filled(self, rows: Iterator[Row]) -> Iterator[Row]:
        width, blank = len(self.header), 0
        for line, cells in rows:
            if len(cells) != width:
                while len(cells) > width and not cells[-1].strip():
                    cells.pop()
                cells += [""] * (width - len(cells))
            if any(map(str.strip, cells)):
                blank -= 2
                yield line, cells
            elif (blank := blank + 1) > EXCEL_ROWS:  # a spreadsheet may save all its empty rows, but no more
                raise BadFile("The file has over a million blank rows. Remove them.")

    def find(self, *names: str) -> int | None:
        """The place of the first of these names that is a column."""
        for name in names:
            wanted = key(name)
            places = [place for place, found in enumerate(self.keys) if found == wanted]
            if len(places) > 1:  # punctuation alone may tell columns apart, as with the classes -1 and 1
                places = [place for place in places if self.header[place].casefold() == name.casefold()] or places
            if len(places) > 1:
                raise BadFile(f"The header has the column {quoted(self.header[places[0]])} twice. Keep one.")
            if places:
                return places[0]
        return None

    def is_index(self, place: int) -> bool:
        """Whether this is the column of row numbers that pandas and R write by default."""
        return all(INDEX_NAMES.fullmatch(name) for name in self.keys[: place + 1])

    def regular_rows(self, faults: Faults) -> Iterator[Row]:
        """The rows that fit the header. Others are faults, since their cells may have moved."""
        for line, cells in self.rows:
            if len(cells) > len(self.header):
                faults.add(
                    f"Line {line} has {len(cells)} cells, but the header has {len(self.header)}. "
                    f"Put quotes around any cell that holds {quoted(self.delimiter)}."
                )
            else:
                yield line, cells


def has_column(*names: str) -> HeaderTest:
    wanted = set(map(key, names))
    return lambda keys: not wanted.isdisjoint(keys)


def read_table(data: bytes, *tests: HeaderTest) -> Table:
    """An uploaded table: text or a workbook, packed or not. The tests recognise its header, the surest first."""
    data = unpack(data)
    if not is_workbook(data):
        return open_table(open_text(io.BytesIO(data)), *tests)
    rows = workbook_rows(data)
    top = list(itertools.islice(rows, LINES_ABOVE_HEADER))
    for test in tests:
        for place, (_, cells) in enumerate(top):
            if test([key(cell[:200]) for cell in cells]):
                return Table(cells, itertools.chain(top[place + 1 :], rows))
    raise _no_header(",".join(cells).strip(",") for _, cells in top)


def open_table(text: IO[str], *tests: HeaderTest) -> Table:
    """A table in a stream of any length."""
    top = list(itertools.islice(text, LINES_ABOVE_HEADER))
    for test in tests:
        for place, line in enumerate(top):
            if found := _as_header(line, test):
                header, delimiter = found
                lines = itertools.chain(top[place + 1 :], text)
                return Table(header, _csv_rows(lines, delimiter, place + 1), delimiter)
    raise _no_header(top)


def _no_header(lines: Iterable[str]) -> BadFile:
    first = next((line for line in lines if line.strip()), None)
    return BadFile("The file is empty.") if first is None else NoHeader(first)


def _as_header(line: str, test: HeaderTest) -> tuple[list[str], str] | None:
    if len(line) > LONGEST_HEADER or line.strip('" ').lower().startswith("sep="):
        return None
    splits = [(next(csv.reader([line], delimiter=mark, skipinitialspace=True), []), mark) for mark in DELIMITERS]
    header, delimiter = max(splits, key=lambda split: len(split[0]))
    return (header, delimiter) if test([key(cell[:200]) for cell in header]) else None


def _csv_rows(lines: Iterable[str], delimiter: str, offset: int) -> Iterator[Row]:
    ended, between = False, True
    whole: list[str] = []

    def source() -> Iterator[str]:
        nonlocal ended, between
        for text in lines:
            if len(text) > MOST_CELLS and text.count(delimiter) > MOST_CELLS:
                raise BadFile(f"Line {line} has millions of cells. Check that this is the right file.")
            # The csv module reads a character at a time, which is most of the cost of a row in the 2013 form.
            if between and len(text) > LONGEST_HEADER // 10 and '"' not in text:
                whole[:] = [cell.lstrip(" ") for cell in text.removesuffix("\n").split(delimiter)]
                text = ""
            between = False
            yield text
        ended = True

    reader = csv.reader(source(), delimiter=delimiter, skipinitialspace=True)
    line = offset + 1
    for cells in reader:
        if ended:  # the reader asks for a line past the last only inside a quoted cell
            raise BadFile(f'Line {line} opens a quote that is never closed. Inside a cell, write a quote as "".')
        yield line, cells or whole[:]
        whole.clear()
        between = True
        line = offset + reader.line_num + 1
