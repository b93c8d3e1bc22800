"""Entity span F1, as in CoNLL: a span counts when its type and both ends are right. An I- tag may open a span."""

from __future__ import annotations

import numpy as np

from competition.scoring.metrics import f1
from competition.scoring.metrics.base import Array, Metric
from competition.scoring.solution import Solution


def span_ends(codes: Array, breaks: Array) -> Array:
    """At the first token of each span, the place of its last token; elsewhere -1.

    Code 0 is O, an odd code is B and the next is its I. `breaks` marks the tokens that no span may run into.
    """
    types = (codes + 1) // 2
    continues = (codes > 0) & (codes % 2 == 0) & (types == np.roll(types, 1)) & ~breaks
    continues[:1] = False
    ends = np.full(len(codes), -1)
    ends[(codes > 0) & ~continues] = np.flatnonzero((codes > 0) & ~np.roll(continues, -1))
    return ends


def count(solution: Solution, predicted: Array) -> Array:
    breaks = solution.usage != np.roll(solution.usage, 1)
    if solution.documents is not None:
        breaks |= solution.documents != np.roll(solution.documents, 1)
    true_ends, found_ends = span_ends(solution.values[:, 0], breaks), span_ends(predicted[:, 0], breaks)
    true_types, found_types = (solution.values[:, 0] - 1) // 2, (predicted[:, 0] - 1) // 2
    size = len(solution.targets.classes) + 1
    hits = solution.tally(true_types, size, (true_ends >= 0) & (true_ends == found_ends) & (true_types == found_types))
    found, wanted = solution.tally(found_types, size, found_ends >= 0), solution.tally(true_types, size, true_ends >= 0)
    return f1.pack(hits, found - hits, wanted - hits)


SPAN_F1 = Metric("Entity span F1", "tags", count, f1.micro, f1.figures)
