"""One file, scored on both partitions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from competition.scoring.metrics.base import Array, Figures, Metric
from competition.scoring.predictions import Predictions, read_predictions
from competition.scoring.solution import Solution


@dataclass(frozen=True)
class Part:
    score: float
    labels: Figures
    counts: Array


@dataclass(frozen=True)
class Result:
    public: Part
    private: Part
    predictions: Predictions

    def as_json(self) -> dict[str, Any]:
        parts = {"public": self.public, "private": self.private}
        scores = {name: {"score": part.score, "labels": part.labels} for name, part in parts.items()}
        return {**scores, "notes": self.predictions.notes}


def score(solution: Solution, predictions: Predictions, metric: Metric) -> Result:
    public, private = (
        Part(float(metric.score(counts.sum(axis=0))), metric.figures(counts.sum(axis=0), solution.targets), counts)
        for counts in np.split(metric.count(solution, predictions.values), [solution.unit_counts[0]])
    )
    return Result(public, private, predictions)


def score_file(solution: Solution, data: bytes, metric: Metric) -> Result:
    return score(solution, read_predictions(data, solution), metric)
