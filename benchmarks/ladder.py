"""A simulated team probes the public board with random files and votes them together, with and without the Ladder."""

from __future__ import annotations

import numpy as np

from benchmarks.timing import Synthetic
from competition.scoring import statistics
from competition.scoring.metrics import METRICS
from competition.scoring.predictions import Predictions
from competition.scoring.results import Result, score
from competition.scoring.solution import read_solution

METRIC = METRICS["macro_f1"]
PUBLIC_TOKENS, RUNS, TRIALS = 2000, 60, 100


def attack(made: Synthetic, ladder: bool) -> float:
    """Public minus private, for the vote of the files that the board seemed to favour."""
    solution = read_solution(made.solution())

    def scored(guess: np.ndarray) -> Result:
        return score(solution, Predictions(guess.astype(np.int8), []), METRIC)

    probes = made.rng.random((RUNS - 1, *made.labels.shape)) < 0.5
    parts = [scored(probe).public for probe in probes]
    scores = np.array([part.score for part in parts])
    favoured = np.flatnonzero(scores > np.median(scores)).tolist()
    if ladder:  # the team learns only which runs moved its score
        values, favoured = [statistics.replicates(part.counts, METRIC, 1) for part in parts], [0]
        for run in range(1, len(parts)):
            if statistics.beats(values[run], values[favoured[-1]], scores[run] - scores[favoured[-1]], METRIC):
                favoured.append(run)
    result = scored(probes[favoured].mean(axis=0) > 0.5 - 1e-9)
    return result.public.score - result.private.score


if __name__ == "__main__":
    made = Synthetic(2 * PUBLIC_TOKENS, document=40)
    for ladder in (False, True):
        gaps = []
        for _ in range(TRIALS):
            made.labels = made.rng.permutation(made.labels)
            gaps.append(attack(made, ladder))
        print(
            f"{'With' if ladder else 'Without'} the Ladder, public minus private: {np.mean(gaps):.3f} ± "
            f"{np.std(gaps) / TRIALS**0.5:.3f}"
        )
