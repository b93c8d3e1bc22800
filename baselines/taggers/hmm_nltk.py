"""NLTK's own HMM with its defaults, as run in 2013: the reference for `hmm`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

import numpy as np
from nltk.tag import HiddenMarkovModelTagger

from baselines.taggers.base import LABELS_OF_CLASS, Array, Tagger, Training, classes_of, pack_words, unpack_words


class NltkHmm(Tagger):
    """NLTK's model can be saved only by pickling, so its state is its training text."""

    def __init__(self, state: dict[str, Array]) -> None:
        super().__init__(state)
        text = list(zip(unpack_words(state["words"]), state["classes"].tolist(), strict=True))
        self.model = HiddenMarkovModelTagger.train([text])

    @classmethod
    def train(cls, training: Training) -> Self:
        text = training.joined()
        return cls({"words": pack_words(text.words), "classes": classes_of(text)})

    def probabilities(self, words: Sequence[str]) -> Array:
        return LABELS_OF_CLASS[np.array([label for _, label in self.model.tag(list(words))])]
