"""The 2013 baseline: a hidden Markov model over the four classes, trained by counting and decoded by hmmlearn."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import repeat
from typing import Self

import numpy as np
from hmmlearn.hmm import CategoricalHMM

from baselines.taggers.base import (
    LABELS_OF_CLASS,
    Array,
    Classes,
    Tagger,
    Training,
    classes_of,
    pack_words,
    unpack_words,
)

LIDSTONE = 0.1
"""NLTK's default smoothing, which the 2013 baseline used. Without it one unseen word derails the rest of the text."""


def _smoothed(counts: Array) -> Array:
    return (counts + LIDSTONE) / (counts + LIDSTONE).sum(axis=-1, keepdims=True)


def _codes(vocabulary: dict[str, int], words: Sequence[str]) -> Array:
    """The last code stands for every unseen word."""
    return np.fromiter(map(vocabulary.get, words, repeat(len(vocabulary))), np.int64, len(words))


class Hmm(Tagger):
    def __init__(self, state: dict[str, Array]) -> None:
        super().__init__(state)
        self.vocabulary = {word: code for code, word in enumerate(unpack_words(state["words"]))}
        self.model = CategoricalHMM(n_components=4, n_features=len(self.vocabulary) + 1)
        self.model.startprob_, self.model.transmat_ = _smoothed(state["starts"]), _smoothed(state["moves"])
        self.model.emissionprob_ = _smoothed(state["emissions"])

    @classmethod
    def train(cls, training: Training) -> Self:
        text = training.joined()
        vocabulary = {word: code for code, word in enumerate(dict.fromkeys(text.words))}
        size, states = len(vocabulary) + 1, classes_of(text).astype(np.int64)
        counts = {
            "starts": np.bincount(states[:1], minlength=4),
            "moves": np.bincount(4 * states[:-1] + states[1:], minlength=16).reshape(4, 4),
            "emissions": np.bincount(states * size + _codes(vocabulary, text.words), minlength=4 * size).reshape(
                4, size
            ),
        }
        return cls({"words": pack_words(list(vocabulary)), **counts})

    def probabilities(self, words: Sequence[str]) -> Array:
        return self.model.predict_proba(_codes(self.vocabulary, words)[:, None]) @ LABELS_OF_CLASS

    def tag(self, words: Sequence[str]) -> Classes:
        return self.model.predict(_codes(self.vocabulary, words)[:, None]).astype(np.uint8)
