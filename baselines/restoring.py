"""Raw text, as a baseline would restore it."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from baselines.taggers.base import LABELS_OF_CLASS, Tagger
from datasets.stripping import CASE, PUNCT, strip

UNCERTAIN = 0.7
CLINGS_LEFT = re.compile(r"n't|'(?:s|re|ve|ll|d|m)|[)\]%]")


@dataclass(frozen=True)
class Word:
    space: str
    text: str
    confidence: float
    """The model's probability for the less certain of its two decisions."""

    @property
    def uncertain(self) -> bool:
        return self.confidence < UNCERTAIN


def restore_text(tagger: Tagger, text: str) -> list[Word]:
    """A baseline does not say which mark. It is shown as a full stop before a capital, and otherwise as a comma."""
    if not (words := strip(text).words):
        return []
    classes, probabilities = tagger.tag(words), tagger.probabilities(words).astype(float)
    # A model is trained on running text, and so does not know that a text opens with a capital and ends in a mark.
    classes[0] |= CASE
    classes[-1] |= PUNCT
    probabilities[0, 0] = probabilities[-1, 1] = 1
    confidence = np.where(LABELS_OF_CLASS[classes], probabilities, 1 - probabilities).min(axis=1)
    found = []
    for n, word in enumerate(words):
        mark = ("." if n + 1 == len(words) or classes[n + 1] & CASE else ",") if classes[n] & PUNCT else ""
        space = "" if n == 0 or CLINGS_LEFT.fullmatch(word) or words[n - 1] in ("(", "[", "$") else " "
        found.append(
            Word(space, (word[:1].upper() + word[1:] if classes[n] & CASE else word) + mark, float(confidence[n]))
        )
    return found
