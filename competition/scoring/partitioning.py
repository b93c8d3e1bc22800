"""Gives a `Usage` column to a solution that has none."""

from __future__ import annotations

import csv
import io

import numpy as np

from competition.scoring.solution import document_codes, solution_columns
from sharedtask.errors import BadFile, Faults


def with_usage(data: bytes, public_share: float, seed: int) -> bytes:
    """Whole documents go to one partition, where the solution names them. A solution with `Usage` is left as it is."""
    faults = Faults()
    columns = solution_columns(data, faults)
    faults.check()
    if columns.named("Usage") is not None:
        return data
    documents = document_codes(columns.named("Document"))
    groups = np.arange(len(columns.lines)) if documents is None else documents
    sizes = np.bincount(groups)
    if len(sizes) < 2:
        raise BadFile("The solution has only one row or document, so it cannot be split.")
    order = np.random.default_rng(seed).permutation(len(sizes))
    count = 1 + np.abs(np.cumsum(sizes[order])[:-1] - public_share * len(groups)).argmin()
    usage = np.where(np.isin(groups, order[:count]), "Public", "Private")
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*columns.table.header, "Usage"])
    writer.writerows(zip(*columns.cells, usage, strict=True))
    return text.getvalue().encode()
