from __future__ import annotations

from dataclasses import dataclass, field

Labels = list[str] | str
"""One string for each token, or a single string for a class."""


@dataclass(slots=True)
class Item:
    """What a strategy may see of an item."""

    id: str
    tokens: list[str] = field(default_factory=list)
    text: str = ""

    @property
    def size(self) -> int:
        """In tokens, for its cost."""
        return max(len(self.tokens) or len(self.text.split()), 1)


@dataclass(slots=True)
class Record:
    """A line of an items file or of a recording."""

    item: Item
    gold: Labels | None = None
    answers: dict[str, Labels] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    where: str = ""
    divisible: bool = False
    """Whether it is running text, to be cut into sentences."""
    numeric_id: bool = False
