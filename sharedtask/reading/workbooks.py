"""Excel workbooks as rows of text."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator

from sharedtask.errors import BadFile, listed, quoted


def workbook_rows(data: bytes) -> Iterator[tuple[int, list[str]]]:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # some programs declare a wrong size
        used = [
            sheet for sheet in workbook.worksheets if any(any(row) for row in sheet.iter_rows(1, 50, values_only=True))
        ]
        if len(used) > 1:
            names = listed([quoted(sheet.title) for sheet in used])
            raise BadFile(f"The workbook has several sheets: {names}. Keep only the one to be read.")
        for sheet in used:
            for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
                if line > 1_048_576:
                    raise ValueError("more rows than Excel allows")
                yield line, ["" if value is None else str(value) for value in row]
    except BadFile:
        raise
    except Exception as error:  # openpyxl lets through whatever its XML and zip readers raise
        raise BadFile(f"The workbook cannot be read ({str(error)[:120]}). Save it as CSV.") from error
