"""Which differences are real. Everything works on a metric's counts for each document, so it serves every metric."""

from __future__ import annotations

import io
import zlib
from functools import lru_cache

import numpy as np

from competition.scoring.metrics.base import Array, Metric

REPLICATES = 1000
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
