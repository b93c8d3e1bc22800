"""What a task asks to predict, and how a cell of it is held as a number."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from competition.scoring import cells
from sharedtask.errors import BadFile

Kind = Literal["labels", "tags", "numbers", "probabilities"]
MOST_CLASSES = 1000


@dataclass(frozen=True)
class Targets:
    kind: Kind
    names: tuple[str, ...]
    classes: tuple[str, ...] = ()
    """For one column of labels, its classes; for tags, the entity types. Empty when every column is 0 or 1."""

    @property
    def binary(self) -> bool:
        return self.kind == "labels" and self.classes in ((), ("0", "1"))

    @property
    def dtype(self) -> type:
        return np.float64 if self.kind in ("numbers", "probabilities") else np.int8 if self.binary else np.int16

    @cached_property
    def codes(self) -> dict[str, int]:
        return {cells.class_key(name): code for code, name in enumerate(self.classes)}

    @property
    def parser(self) -> Callable[[str], float]:
        if self.kind == "labels":
            return cells.truth if self.binary else self._class_code
        return self._tag_code if self.kind == "tags" else cells.number if self.kind == "numbers" else cells.probability

    def _class_code(self, text: str) -> int:
        """Classes that the solution lacks share the last code."""
        return self.codes.get(cells.class_key(text), len(self.classes))

    def _tag_code(self, text: str) -> int:
        """0 for O; then B and I for each type in turn."""
        prefix, entity = cells.entity_tag(text)
        return 0 if prefix == "O" else 2 * self._class_code(entity) + (1 if prefix == "B" else 2)


def find_targets(kind: Kind, columns: dict[str, Sequence[str]]) -> Targets:
    names = tuple(columns)
    if kind == "tags" and len(names) > 1:
        raise BadFile(
            f"Entity span F1 needs one column of tags, but the solution has {len(names)}: {', '.join(names)}."
        )
    if kind == "numbers" or len(names) > 1:
        return Targets(kind, names)
    values = {cell.strip() for cell in set(columns[names[0]])} - {""}
    if kind == "tags":
        return Targets(
            kind, names, tuple(sorted({m.group(2).upper() for v in values if (m := cells.TAG.fullmatch(v))}))
        )
    if all(cells.class_key(value) in cells.TRUTHS for value in values):
        return Targets(kind, names, ("0", "1") if kind == "labels" else ())
    classes = sorted({cells.class_key(value): value for value in sorted(values, reverse=True)}.values())
    if len(classes) > MOST_CLASSES:
        raise BadFile(f"{names[0]} has {len(classes):,} different values, too many to be classes. Is the metric right?")
    return Targets("labels", names, tuple(classes))
