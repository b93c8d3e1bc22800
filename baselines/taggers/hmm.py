"""The 2013 baseline: a hidden Markov model over the four classes, trained by counting and decoded by hmmlearn."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import repeat

import numpy as np
from hmmlearn.hmm import CategoricalHMM
from numpy.typing import NDArray

from baselines.taggers.base import Classes, Training, classes_of

LIDSTONE = 0.1
"""NLTK's default smoothing, which the 2013 baseline used. Without it one unseen word derails the rest of the text."""


def _smoothed(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    return (counts + LIDSTONE) / (counts + LIDSTONE).sum(axis=-1, keepdims=True)


class Hmm:
    def __init__(self, training: Training) -> None:
        text = training.joined()
        self.vocabulary = {word: code for code, word in enumerate(dict.fromkeys(text.words))}
        size = len(self.vocabulary) + 1  # the last code stands for every unseen word
        states = classes_of(text).astype(np.int64)
        self.model = CategoricalHMM(n_components=4, n_features=size)
        self.model.startprob_ = _smoothed(np.bincount(states[:1], minlength=4))
        self.model.transmat_ = _smoothed(np.bincount(4 * states[:-1] + states[1:], minlength=16).reshape(4, 4))
        emissions = np.bincount(states * size + self._codes(text.words), minlength=4 * size).reshape(4, size)
        self.model.emissionprob_ = _smoothed(emissions)

    def _codes(self, words: Sequence[str]) -> NDArray[np.int64]:
        return np.fromiter(map(self.vocabulary.get, words, repeat(len(self.vocabulary))), np.int64, len(words))

    def tag(self, words: Sequence[str]) -> Classes:
        return self.model.predict(self._codes(words)[:, None]).astype(np.uint8)
