"""Metrics that are a mean over rows. A unit's counts are a sum for each column, and last the number of rows."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from competition.scoring.metrics.base import Array, Metric, ratio
from competition.scoring.solution import Solution

SMALLEST = float(np.finfo(np.float64).eps)


def _summed(per_row: Callable[[Array, Array], Array]) -> Callable[[Solution, Array], Array]:
    def count(solution: Solution, predicted: Array) -> Array:
        columns = per_row(solution.values, predicted).reshape(len(predicted), -1).T
        return np.column_stack([*(solution.total(column) for column in columns), solution.total()])

    return count


def _mean(sums: Array) -> Array:
    return ratio(sums[..., :-1], sums[..., -1:]).mean(axis=-1)


def _root_mean(sums: Array) -> Array:
    # Resampled sums may fall a rounding error below zero.
    return np.sqrt(np.maximum(ratio(sums[..., :-1], sums[..., -1:]), 0)).mean(axis=-1)


def _surprise(truth: Array, predicted: Array) -> Array:
    right = np.where(truth, predicted, 1 - predicted) if truth.shape[1] == 1 else (truth * predicted).sum(axis=1)
    return -np.log(np.clip(right, SMALLEST, 1 - SMALLEST))


ACCURACY = Metric("Accuracy", "labels", _summed(lambda t, p: (t == p).all(axis=1)), _mean)
RMSE = Metric("RMSE", "numbers", _summed(lambda t, p: (t - p) ** 2), _root_mean, higher_is_better=False)
MAE = Metric("MAE", "numbers", _summed(lambda t, p: np.abs(t - p)), _mean, higher_is_better=False)
LOG_LOSS = Metric("Log loss", "probabilities", _summed(_surprise), _mean, higher_is_better=False)
