"""Parsing and scoring one submission, against pandas with scikit-learn; and a whole board's statistics."""

from __future__ import annotations

import io

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from benchmarks.timing import Synthetic, seconds
from competition.scoring import statistics
from competition.scoring.metrics import METRICS
from competition.scoring.predictions import Predictions
from competition.scoring.results import score, score_file
from competition.scoring.solution import read_solution

METRIC = METRICS["macro_f1"]


def reference(data: bytes, truth: np.ndarray, public: np.ndarray) -> list[float]:
    table, found = pd.read_csv(io.BytesIO(data), index_col="Id"), np.zeros_like(truth)
    for column, name in enumerate(("Case", "Punct")):
        found[np.array(str(table.loc[name, "documents"]).split(), dtype=int) - 1, column] = 1
    # Label by label, which is several times faster than scikit-learn's own multi-label route.
    return [float(np.mean([f1_score(truth[rows, n], found[rows, n]) for n in (0, 1)])) for rows in (public, ~public)]


def scoring(tokens: int) -> None:
    made = Synthetic(tokens)
    solution, data, truth = read_solution(made.solution()), made.submission(), made.labels.astype(np.int8)
    result = score_file(solution, data, METRIC)
    np.testing.assert_allclose(reference(data, truth, solution.usage == 0), [result.public.score, result.private.score])
    ours = seconds(lambda: score_file(solution, data, METRIC), 21)
    theirs = seconds(lambda: reference(data, truth, solution.usage == 0), 11)
    print(
        f"Scoring {tokens:,} tokens: {1000 * ours:.1f} ms; pandas with scikit-learn {1000 * theirs:.1f} ms; "
        f"{theirs / ours:.1f} times as fast"
    )


def board(teams: int) -> None:
    made = Synthetic()
    solution = read_solution(made.solution())
    runs = [
        score(solution, Predictions(made.guess(e).astype(np.int8), []), METRIC).public.counts
        for e in np.linspace(0.03, 0.1, teams)
    ]

    def everything() -> None:
        values = np.stack([statistics.replicates(counts, METRIC, 1) for counts in runs])
        np.quantile(values, [0.025, 0.975], axis=1)
        statistics.rank_ranges(values, METRIC)
        for other in (values[0], values[-1]):
            statistics.clearly_better(values, other, METRIC)

    print(f"Replicates, intervals, rank ranges and marks for {teams:,} teams: {seconds(everything, 3):.2f} s")


if __name__ == "__main__":
    for scale in (1, 10):
        scoring(130_000 * scale)
        board(1000 * scale)
