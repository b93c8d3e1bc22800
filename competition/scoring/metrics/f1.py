"""F1, over several columns of 0 and 1 or over the classes of one column.

A unit's counts are the hits of each label, then the false alarms, then the misses, and last a flag.
The flag is set for 0-and-1 columns, whose macro average takes in every column; that of classes takes in only those
that occur in the solution or the predictions. Both are as in scikit-learn.
"""

from __future__ import annotations

import numpy as np

from competition.scoring.metrics.base import Array, Figures, Metric, ratio
from competition.scoring.solution import Solution
from competition.scoring.targets import Targets


def count(solution: Solution, predicted: Array) -> Array:
    truth, classes = solution.values, solution.targets.classes
    if not classes:
        hits, found, wanted = (solution.ones(values) for values in (truth & predicted, predicted, truth))
        return pack(hits, found - hits, wanted - hits, every_label=True)
    size = len(classes) + 1
    hits = solution.tally(truth[:, 0], size, truth[:, 0] == predicted[:, 0])
    return pack(hits, solution.tally(predicted[:, 0], size) - hits, solution.tally(truth[:, 0], size) - hits)


def pack(hits: Array, false_alarms: Array, misses: Array, *, every_label: bool = False) -> Array:
    return np.hstack([hits, false_alarms, misses, np.full((len(hits), 1), int(every_label))])


def _unpack(sums: Array) -> list[Array]:
    return np.split(sums[..., :-1], 3, axis=-1)


def _f1(hits: Array, false_alarms: Array, misses: Array) -> Array:
    return ratio(2 * hits, 2 * hits + false_alarms + misses)


def macro(sums: Array) -> Array:
    hits, false_alarms, misses = _unpack(sums)
    included = (hits + false_alarms + misses + sums[..., -1:]) > 0
    return ratio(_f1(hits, false_alarms, misses).sum(axis=-1), included.sum(axis=-1))


def micro(sums: Array) -> Array:
    return _f1(*(part.sum(axis=-1) for part in _unpack(sums)))


def weighted(sums: Array) -> Array:
    hits, false_alarms, misses = _unpack(sums)
    return ratio((_f1(hits, false_alarms, misses) * (hits + misses)).sum(axis=-1), (hits + misses).sum(axis=-1))


def figures(sums: Array, targets: Targets) -> Figures:
    hits, false_alarms, misses = _unpack(sums)
    columns = ratio(hits, hits + false_alarms), ratio(hits, hits + misses), _f1(hits, false_alarms, misses)
    return {
        name: {"precision": float(precision), "recall": float(recall), "f1": float(f1)}
        for name, precision, recall, f1 in zip(targets.classes or targets.names, *columns, strict=False)
    }


MACRO = Metric("Macro F1", "labels", count, macro, figures)
MICRO = Metric("Micro F1", "labels", count, micro, figures)
WEIGHTED = Metric("Weighted F1", "labels", count, weighted, figures)
