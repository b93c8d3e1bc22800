from contextlib import suppress

import pytest
from hypothesis import given

from sharedtask.errors import BadFile, Faults, Refusal
from sharedtask.reading import tables
from sharedtask.reading.tables import has_column, read_table
from tests.reading.forms import FORMS, QUICK, damaged, some_forms, workbook

WORDS = ["null", "nan", "none", "NA", '"', "3,000", "a;b", "café", "“so”"]
ROWS = [["Id", "Word"], *([str(number), word] for number, word in enumerate(WORDS, 1))]


def read(data):
    table, faults = read_table(data, has_column("Word")), Faults()
    place = table.find("Word")
    found = [cells[place] for _, cells in table.regular_rows(faults)]
    faults.check()
    return found


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_cells(form):
    assert read(FORMS[form](ROWS)) == WORDS


def test_rows_know_their_line_in_the_file():
    table = read_table(b'Title\n\nId,Word\n1,"two\nlines"\n\n2\n', has_column("Word"))

    assert list(table.rows) == [(4, ["1", "two\nlines"]), (7, ["2", ""])]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "The file is empty"),
        (b"\xef\xbb\xbf\r\n \n", "The file is empty"),
        (b"1,a\n", 'No header was found. The file starts with "1,a"'),
        (b"Id,Word\n1,3,000\n", "Line 2 has 3 cells, but the header has 2"),
        (b'Id,Word\n1,a\n2,"\n3,b\n', "Line 3 opens a quote that is never closed"),
        (b"Word,word\na,b\n", 'the column "Word" twice'),
        (b"%PDF-1.7\n", "a PDF file"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "an old Excel or Word file"),
        (bytes(range(256)), "a binary file"),
    ],
)
def test_a_refusal_names_the_cause(data, message):
    with pytest.raises(BadFile, match=message):
        read(data)


def test_a_workbook_with_two_filled_sheets_is_ambiguous():
    with pytest.raises(BadFile, match='several sheets: "Sheet", "Sheet1"'):
        read(workbook(ROWS, ROWS))


def test_punctuation_tells_columns_apart_where_nothing_else_does():
    table = read_table(b"Id,-1,1\n", has_column("Id"))

    assert (table.find("-1"), table.find("1")) == (1, 2)


def test_endless_blank_rows_are_refused_but_double_spacing_is_not(monkeypatch):
    monkeypatch.setattr(tables, "EXCEL_ROWS", 10)

    assert read(b"Word\n" + b"a\n\n" * 50) == ["a"] * 50
    with pytest.raises(BadFile, match="blank rows"):
        read(b"Word\n" + b"\n" * 50)


@QUICK
@given(damaged(some_forms(ROWS)))
def test_any_bytes_give_rows_or_a_refusal(data):
    with suppress(Refusal):
        read(data)
