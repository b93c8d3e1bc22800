"""Where good systems agree with each other against the solution, the solution may be what is wrong."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crowd.methods.schemes import Codes

CONTEXT = 8
LONGEST = 45
AGREEMENT = 0.8


@dataclass
class Passage:
    start: int
    end: int
    cells: list[tuple[int, int]]
    """The row and column of each disputed label."""
    strength: float


def passages(solution: Codes, runs: Sequence[Codes], documents: Codes, most: int) -> list[Passage]:
    """The most disputed first. None crosses a document's edge; rows whose document is negative are not scored."""
    against = np.mean([run != solution for run in runs], axis=0) * (documents >= 0)[:, None]
    edges = np.concatenate([[0], np.flatnonzero(np.diff(documents)) + 1, [len(documents)]])
    found: list[Passage] = []
    for row, column in np.argwhere(against >= AGREEMENT - 1e-9).tolist():
        after = int(np.searchsorted(edges, row, side="right"))
        start, end = max(int(edges[after - 1]), row - CONTEXT), min(int(edges[after]), row + CONTEXT + 1)
        if not found or start >= found[-1].end or end - found[-1].start > LONGEST:
            found.append(Passage(start, end, [], 0))
        found[-1].end = end
        found[-1].cells.append((row, column))
        # Systems miss labels far more often than they all invent one, so a label that they all add counts for more.
        found[-1].strength = max(found[-1].strength, against[row, column] + (solution[row, column] == 0))
    return sorted(found, key=lambda passage: (-passage.strength, -len(passage.cells)))[:most]
