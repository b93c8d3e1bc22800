"""A metric first counts in each document, then scores the sums. So one bootstrap serves every metric."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from competition.scoring.solution import Solution
from competition.scoring.targets import Kind, Targets

Array = NDArray[Any]
Figures = dict[str, dict[str, float]]


def no_figures(sums: Array, targets: Targets) -> Figures:
    return {}


@dataclass(frozen=True)
class Metric:
    title: str
    kind: Kind
    count: Callable[[Solution, Array], Array]
    """From predictions to a row of counts for each unit."""
    score: Callable[[Array], Array]
    """From summed counts, along the last axis, to scores."""
    figures: Callable[[Array, Targets], Figures] = no_figures
    higher_is_better: bool = True

    @property
    def sign(self) -> int:
        """A score times this is larger when it is better."""
        return 1 if self.higher_is_better else -1


def ratio(top: Array, bottom: Array) -> Array:
    """0 where there is nothing to divide by, as scikit-learn's `zero_division=0`."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom != 0)
