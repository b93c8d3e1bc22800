"""What every baseline takes and gives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from datasets.stripping import CASE, PUNCT, Stripped

Array = NDArray[Any]
Classes = NDArray[np.uint8]
Progress = Callable[[float, str], None]
LABELS_OF_CLASS = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])


@dataclass
class Training:
    news: list[Stripped]
    """Text like the test set: the train file, and any files added to it."""
    wiki: list[Stripped] = field(default_factory=list)
    seed: int = 0
    progress: Progress = lambda done, message: None
    encoder: str = "distilbert/distilbert-base-uncased"
    most_steps: int | None = None

    def joined(self) -> Stripped:
        return join(self.news + self.wiki)


def join(texts: Sequence[Stripped]) -> Stripped:
    return Stripped([word for text in texts for word in text.words], b"".join(text.classes for text in texts))


def part(text: Stripped, start: int | None, end: int | None) -> Stripped:
    return Stripped(text.words[start:end], text.classes[start:end])


def classes_of(text: Stripped) -> Classes:
    return np.frombuffer(text.classes, dtype=np.uint8)


def pack_words(words: Sequence[str]) -> Array:
    return np.frombuffer("\0".join(words).encode(), dtype=np.uint8)


def unpack_words(packed: Array) -> list[str]:
    return packed.tobytes().decode().split("\0")


class Tagger:
    """A trained model is nothing but named arrays, so that saving and loading it runs no code."""

    def __init__(self, state: dict[str, Array]) -> None:
        self.state = state

    @classmethod
    def train(cls, training: Training) -> Self:
        raise NotImplementedError

    def probabilities(self, words: Sequence[str]) -> Array:
        """For each word, of Case and of Punct."""
        raise NotImplementedError

    def tag(self, words: Sequence[str]) -> Classes:
        return ((self.probabilities(words) > self.state.get("thresholds", 0.5)) @ [CASE, PUNCT]).astype(np.uint8)
