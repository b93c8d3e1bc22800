"""Which differences are real. Everything works on a metric's counts for each document, so it serves every metric."""

from __future__ import annotations

import io
import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from competition.scoring.metrics.base import Array, Metric

REPLICATES = 1000
SHUFFLES = 9999
LEVEL = 0.05


@lru_cache(maxsize=8)
def weights(seed: int, units: int) -> Array:
    """How often each resample draws each document. All runs of a task share these, which is what pairs them."""
    # RandomState's stream is frozen, unlike Generator's: stored replicates must pair with those of later NumPys.
    draws = np.random.RandomState([seed % 2**32, seed >> 32]).randint(0, units, (REPLICATES, units))
    bins = (draws + units * np.arange(REPLICATES)[:, None]).ravel()
    return np.bincount(bins, minlength=REPLICATES * units).reshape(REPLICATES, units).astype(np.float64)


def replicates(counts: Array, metric: Metric, seed: int) -> Array:
    return metric.score(weights(seed, len(counts)) @ counts.astype(np.float64))


def interval(values: Array) -> tuple[float, float]:
    low, high = np.quantile(values, [LEVEL / 2, 1 - LEVEL / 2])
    return float(low), float(high)


def beats(run: Array, leader: Array, margin: float, metric: Metric) -> bool:
    """The Ladder's step (Blum and Hardt 2015): better by more than one paired standard error."""
    return bool(metric.sign * margin > np.std(run - leader, ddof=1))


def rank_ranges(values: Array, metric: Metric) -> Array:
    """From a row of replicates for each run, the best and the worst rank that 95% of resamples give it."""
    count = len(values)
    merit = np.ascontiguousarray(-metric.sign * values.T)
    order = np.argsort(merit, axis=1)
    ordered = np.take_along_axis(merit, order, axis=1)
    places, differs = np.arange(1, count + 1, dtype=np.int32), ordered[:, 1:] != ordered[:, :-1]
    edge = np.ones((len(merit), 1), dtype=bool)
    # Runs that tie could stand in any order, so each gets the whole span of the tie.
    first = np.maximum.accumulate(np.where(np.hstack([edge, differs]), places, 1), axis=1)
    last = np.minimum.accumulate(np.where(np.hstack([differs, edge]), places, count)[:, ::-1], axis=1)[:, ::-1]
    tail = int(len(merit) * LEVEL / 2)
    bounds = []
    for sorted_ranks, place in ((first, tail), (last, len(merit) - 1 - tail)):
        ranks = np.empty_like(sorted_ranks)
        np.put_along_axis(ranks, order, sorted_ranks, axis=1)
        bounds.append(np.partition(ranks.T, place, axis=1)[:, place])
    return np.column_stack(bounds)


def clearly_better(ones: Array, others: Array, metric: Metric) -> Array:
    """Whether the whole 95% interval of the paired difference favours the first. Either side may be one run."""
    return np.quantile(metric.sign * (ones - others), LEVEL / 2, axis=-1) > 0


@dataclass(frozen=True)
class Comparison:
    difference: float
    """The first run's score less the second's."""
    interval: tuple[float, float]
    p_value: float


def compare(one: Array, other: Array, metric: Metric, seed: int = 0) -> Comparison:
    difference = float(metric.score(one.sum(axis=0)) - metric.score(other.sum(axis=0)))
    spread = interval(replicates(one, metric, seed) - replicates(other, metric, seed))
    return Comparison(difference, spread, randomisation_test(one, other, metric, seed))


def randomisation_test(one: Array, other: Array, metric: Metric, seed: int = 0, shuffles: int = SHUFFLES) -> float:
    """Two-sided, swapping the two runs' outputs a document at a time. It is exact when few documents differ."""
    gaps = (other - one)[(one != other).any(axis=1)].astype(np.float64)
    sums, other_sums = one.sum(axis=0), other.sum(axis=0)
    observed = abs(metric.score(sums) - metric.score(other_sums))

    def as_large(swaps: Array) -> int:
        moved = swaps @ gaps
        # "At least as large", with room for rounding: a strict > would call identical runs different.
        return int((abs(metric.score(sums + moved) - metric.score(other_sums - moved)) >= observed * (1 - 1e-9)).sum())

    if 2 ** len(gaps) <= shuffles:
        return as_large(np.arange(2 ** len(gaps))[:, None] >> np.arange(len(gaps)) & 1) / 2 ** len(gaps)
    rng = np.random.default_rng(seed)
    batches = (min(1000, shuffles - start) for start in range(0, shuffles, 1000))
    return (1 + sum(as_large(rng.integers(0, 2, (size, len(gaps)), np.int8)) for size in batches)) / (1 + shuffles)


def pack(counts: Array) -> bytes:
    file = io.BytesIO()
    np.save(file, counts.astype(np.int32) if counts.dtype.kind == "i" else counts, allow_pickle=False)
    return zlib.compress(file.getvalue(), 1)


def unpack(data: bytes | memoryview) -> Array:
    counts = np.load(io.BytesIO(zlib.decompress(data)), allow_pickle=False)
    return counts.astype(np.int64) if counts.dtype.kind == "i" else counts


def pack_replicates(values: Array) -> bytes:
    return values.astype("<f8").tobytes()


def unpack_replicates(data: bytes | memoryview) -> Array:
    return np.frombuffer(data, dtype="<f8")
