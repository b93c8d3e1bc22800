"""What every baseline takes and gives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from datasets.stripping import Stripped

Classes = NDArray[np.uint8]
Progress = Callable[[float, str], None]


@dataclass
class Training:
    news: list[Stripped]
    """Text like the test set: the train file, and any files added to it."""
    wiki: list[Stripped] = field(default_factory=list)
    seed: int = 0
    progress: Progress = lambda done, message: None

    def joined(self) -> Stripped:
        return join(self.news + self.wiki)


def join(texts: Sequence[Stripped]) -> Stripped:
    return Stripped([word for text in texts for word in text.words], b"".join(text.classes for text in texts))


def classes_of(text: Stripped) -> Classes:
    return np.frombuffer(text.classes, dtype=np.uint8)


class Tagger(Protocol):
    def tag(self, words: Sequence[str]) -> Classes: ...
