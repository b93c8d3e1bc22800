"""Finds text that two places share, by hashes of every run of five words."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

SHINGLE = 5
SKETCH = 16
LONGEST_SHARED_RUN = 12
Hashes = NDArray[np.uint64]


def shingles(words: Sequence[str], size: int = SHINGLE) -> Hashes:
    hashes = pd.util.hash_array(np.array(words, dtype=object), categorize=len(words) > 5000)
    count = max(len(words) - size + 1, 0)
    combined = np.zeros(count, dtype=np.uint64)
    for offset in range(size):
        combined = combined * np.uint64(0x9E3779B97F4A7C15) + hashes[offset : offset + count]
    return combined


def sketch(words: Sequence[str]) -> Hashes:
    """The smallest hashes, padded with zeros: a sample on which two versions of one story mostly agree."""
    smallest = np.sort(shingles(words))[:SKETCH]
    return np.concatenate([smallest, np.zeros(SKETCH - len(smallest), dtype=np.uint64)])


def repeats(digests: Hashes, sketches: Hashes) -> NDArray[np.bool_]:
    """Which documents repeat an earlier one, exactly or in half of their sketch."""
    _, first, inverse = np.unique(sketches.ravel(), return_index=True, return_inverse=True)
    owner = (first // SKETCH)[inverse].reshape(-1, SKETCH)
    sampled = sketches.reshape(-1, SKETCH) != 0
    seen = sampled & (owner < np.arange(len(owner))[:, None])
    return pd.Index(digests).duplicated() | (2 * seen.sum(axis=1) >= np.maximum(sampled.sum(axis=1), 1))


class Overlap:
    """The text of a test set, against which other text is checked."""

    def __init__(self, texts: Iterable[Sequence[str]]) -> None:
        self.index = pd.Index(pd.unique(np.concatenate([np.zeros(0, np.uint64), *map(shingles, texts)])))

    def found_in(self, texts: Sequence[Sequence[str]]) -> NDArray[np.bool_]:
        """Which texts share half of their words with the test set, or twelve in a row."""
        lengths = np.array([len(text) for text in texts], dtype=np.int64)
        owner = np.repeat(np.arange(len(texts)), lengths)
        hashes = shingles([word for text in texts for word in text])
        hits = np.flatnonzero(self.index.get_indexer(pd.Index(hashes)) >= 0)
        hits = hits[owner[hits] == owner[hits + SHINGLE - 1]]
        covered = np.unique(hits[:, None] + np.arange(SHINGLE))
        found = 2 * np.bincount(owner[covered], minlength=len(texts)) >= np.maximum(lengths, 1)
        span = LONGEST_SHARED_RUN - SHINGLE
        found[owner[hits[:-span][hits[span:] - hits[:-span] == span]]] = True
        return found
