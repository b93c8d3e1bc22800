"""Finds text that two places share, by hashes of every run of five words."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

SHINGLE = 5
SKETCH = 16
LONGEST_SHARED_RUN = 12
Hashes = NDArray[np.uint64]
BYTE_HASHES = np.frombuffer(hashlib.shake_128(b"sharedtask").digest(8 * 64 * 256), dtype="<u8")
"""A fixed random number for each byte at each place in a word."""


def shingles(text: str) -> Hashes:
    """For words joined by single spaces. They are hashed as bytes, since making a string of each would take longer."""
    data = np.frombuffer(f" {text}".encode(), dtype=np.uint8)
    starts = np.flatnonzero(data == ord(" "))
    offsets = np.arange(len(data)) - np.repeat(starts, np.diff(starts, append=len(data)))
    hashes = np.add.reduceat(BYTE_HASHES[(offsets & 63) << 8 | data], starts)
    hashes ^= hashes >> np.uint64(29)
    count = max(len(hashes) - SHINGLE + 1, 0)
    combined = np.zeros(count, dtype=np.uint64)
    for offset in range(SHINGLE):
        combined = combined * np.uint64(0x9E3779B97F4A7C15) + hashes[offset : offset + count]
    return combined


def sketch(text: str) -> Hashes:
    """The smallest hashes, padded with zeros: a sample on which two versions of one story mostly agree."""
    smallest = np.sort(shingles(text))[:SKETCH]
    return np.concatenate([smallest, np.zeros(SKETCH - len(smallest), dtype=np.uint64)])


def repeats(digests: Hashes, sketches: Hashes) -> NDArray[np.bool_]:
    """Which documents repeat an earlier one, exactly or in half of their sketch."""
    _, first, inverse = np.unique(sketches.ravel(), return_index=True, return_inverse=True)
    owner = (first // SKETCH)[inverse].reshape(-1, SKETCH)
    sampled = sketches.reshape(-1, SKETCH) != 0
    seen = sampled & (owner < np.arange(len(owner))[:, None])
    return pd.Index(digests).duplicated() | (2 * seen.sum(axis=1) >= np.maximum(sampled.sum(axis=1), 1))


class Overlap:
    """The text of a test set, against which other text is checked. Each text is its words, joined by spaces."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.index = pd.Index(pd.unique(np.concatenate([np.zeros(0, np.uint64), *map(shingles, texts)])))

    def found_in(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """Which texts share half of their words with the test set, or twelve in a row."""
        lengths = np.array([text.count(" ") + 1 for text in texts], dtype=np.int64)
        owner = np.repeat(np.arange(len(texts)), lengths)
        hashes = shingles(" ".join(texts))
        hits = np.flatnonzero(self.index.get_indexer(pd.Index(hashes)) >= 0)
        hits = hits[owner[hits] == owner[hits + SHINGLE - 1]]
        covered = np.unique(hits[:, None] + np.arange(SHINGLE))
        found = 2 * np.bincount(owner[covered], minlength=len(texts)) >= np.maximum(lengths, 1)
        span = LONGEST_SHARED_RUN - SHINGLE
        found[owner[hits[:-span][hits[span:] - hits[:-span] == span]]] = True
        return found
