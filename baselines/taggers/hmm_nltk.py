"""NLTK's own HMM with its defaults, as run in 2013: the reference for `hmm`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from nltk.tag import HiddenMarkovModelTagger

from baselines.taggers.base import Classes, Training


class NltkHmm:
    def __init__(self, training: Training) -> None:
        text = training.joined()
        self.model = HiddenMarkovModelTagger.train([list(zip(text.words, text.classes, strict=True))])

    def tag(self, words: Sequence[str]) -> Classes:
        return np.array([label for _, label in self.model.tag(list(words))], dtype=np.uint8)
