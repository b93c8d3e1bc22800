"""The three kinds of campaign, and their labels as numbers. A class is a sequence of one label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from competition.scoring.metrics import METRICS
from competition.scoring.metrics.spans import span_ends
from crowd.methods.items import Item, Labels, Record
from sharedtask.errors import BadFile, Faults, Refusal, listed, quoted

Codes = NDArray[Any]
KINDS = ("casing", "entities", "classes")
CASING = ("O", "Case", "Punct", "Case+Punct")
"""In the order of the classes in datasets.stripping."""
CASING_SPELLINGS = (("none", "ff", "00", "0"), ("tf", "10", "1"), ("ft", "01", "2"), ("both", "tt", "11", "3"))
ENTITY_TYPES = ("PER", "LOC", "ORG", "MISC")
MOST_LABELS = 50


@dataclass(frozen=True)
class Scheme:
    kind: str
    choices: tuple[str, ...] = ()
    """The classes, or the entity types."""

    @classmethod
    def checked(cls, kind: str, choices: Sequence[str]) -> Scheme:
        if kind == "casing":
            return cls(kind)
        names = tuple(name.strip() for name in choices if name.strip())
        if kind == "entities":
            bare = (name[2:] if name[:2] in ("B-", "I-") else name for name in names if name != "O")
            names = tuple(dict.fromkeys(bare)) or ENTITY_TYPES
            if any(len(name.split()) > 1 for name in names):
                raise Refusal("An entity type is one word, such as PER.")
        elif len(names) < 2:
            raise Refusal("A campaign of classes needs at least two labels, such as positive,negative.")
        if len({name.casefold() for name in names}) < len(names) or len(names) > MOST_LABELS:
            raise Refusal(f"The labels must all differ, and there may be {MOST_LABELS} at most.")
        return cls(kind, names)

    @classmethod
    def inferred(cls, records: Sequence[Record]) -> Scheme:
        """From a recording's answers, never from its gold unless it has no answers."""
        given = [labels for record in records for labels in record.answers.values()]
        given = given or [record.gold for record in records if record.gold is not None]
        if not given:
            raise BadFile("The file has neither answers nor gold labels.")
        names = sorted({name for labels in given for name in ([labels] if isinstance(labels, str) else labels)})
        if isinstance(given[0], str):
            return cls("classes", tuple({name.casefold(): name for name in names}.values()))
        if all(name.casefold() in cls("casing").codes for name in names):
            return cls("casing")
        return cls("entities", tuple(sorted({name[2:] for name in names if name[:2] in ("B-", "I-")})))

    def including(self, records: Sequence[Record]) -> Scheme:
        """With any further labels that these records' gold has, for scoring."""
        golds = [Record(record.item, record.gold) for record in records if record.gold is not None]
        more = Scheme.inferred(golds).choices if golds and self.kind != "casing" else ()
        known = {name.casefold() for name in self.choices}
        return Scheme(self.kind, self.choices + tuple(name for name in more if name.casefold() not in known))

    @property
    def is_sequence(self) -> bool:
        return self.kind != "classes"

    @cached_property
    def labels(self) -> tuple[str, ...]:
        if self.kind == "entities":
            return ("O", *(f"{prefix}-{name}" for name in self.choices for prefix in "BI"))
        return CASING if self.kind == "casing" else self.choices

    @cached_property
    def codes(self) -> dict[str, int]:
        spellings = CASING_SPELLINGS if self.kind == "casing" else ()
        others = {name: code for code, names in enumerate(spellings) for name in names}
        return others | {label.casefold(): code for code, label in enumerate(self.labels)}

    @cached_property
    def allowed(self) -> NDArray[np.bool_]:
        """Which label may follow which. Row 0 also says which may come first."""
        codes = np.arange(len(self.labels))
        inside = (codes > 0) & (codes % 2 == 0) & (self.kind == "entities")
        return ~inside | ((codes[:, None] + 1) // 2 == codes // 2)

    def length(self, item: Item) -> int:
        return len(item.tokens) if self.is_sequence else 1

    def encode(self, item: Item, labels: object) -> Codes:
        """Refuses an incomplete answer, with the reason."""
        given = [labels] if not self.is_sequence and not isinstance(labels, list) else labels
        if not isinstance(given, list) or len(given) != self.length(item):
            count = f"but there are {len(given)}" if isinstance(given, list) else "as a list"
            wanted = (
                f"each of the {len(item.tokens)} tokens, {count}" if self.is_sequence else "the text, as one string"
            )
            raise Refusal(f"A label is needed for {wanted}.")
        codes = [self.codes.get(str(label).strip().casefold(), -1) if label is not None else -1 for label in given]
        if -1 in codes:
            faults = Faults()
            for place in (place for place, code in enumerate(codes) if code < 0):
                subject = f"Token {place + 1}, {quoted(item.tokens[place])}," if self.is_sequence else "The text"
                fault = (
                    f"has the label {quoted(str(given[place]))}, which is not one of {listed(list(self.labels), 12)}"
                )
                faults.add(f"{subject} {'has no label' if given[place] in (None, '') else fault}.")
            faults.check()
        return self.repaired(np.array(codes, dtype=np.int16))

    def repaired(self, codes: Codes) -> Codes:
        """Valid BIO: an I- that continues nothing becomes B-."""
        return (codes - ~self.allowed[np.concatenate([[0], codes[:-1]]), codes]).astype(np.int16)

    def decode(self, codes: Codes) -> Labels:
        return [self.labels[code] for code in codes.tolist()] if self.is_sequence else self.labels[codes[0]]

    def required(self, item: Item) -> list[int]:
        """The tokens that a worker must choose a label for."""
        return [n for n, token in enumerate(item.tokens) if token[:1].isupper()] if self.kind == "entities" else []

    def counts(self, truths: Sequence[Codes], guesses: Sequence[Codes]) -> NDArray[Any]:
        """For each item, counts that `metric` turns into a score: span F1, macro F1 or accuracy."""
        truth, guess = np.concatenate(truths), np.concatenate(guesses)
        starts = np.cumsum([0, *map(len, truths)])[:-1]
        if self.kind == "classes":
            return np.column_stack([truth == guess, np.ones(len(truth))]).astype(np.int64)
        if self.kind == "entities":
            breaks = np.isin(np.arange(len(truth)), starts)
            wanted, found = span_ends(truth, breaks), span_ends(guess, breaks)
            hit = (wanted >= 0) & (wanted == found) & ((truth + 1) // 2 == (guess + 1) // 2)
            columns = [hit, (found >= 0) & ~hit, (wanted >= 0) & ~hit]
        else:
            cells = (truth & guess, guess & ~truth, truth & ~guess)
            columns = [cell & bit > 0 for cell in cells for bit in (1, 2)]
        return np.add.reduceat(np.column_stack([*columns, np.ones(len(truth))]).astype(np.int64), starts)

    @property
    def metric(self) -> str:
        return {"casing": "macro_f1", "entities": "span_f1", "classes": "accuracy"}[self.kind]

    def score(self, truths: Sequence[Codes], guesses: Sequence[Codes]) -> float:
        return float(METRICS[self.metric].score(self.counts(truths, guesses).sum(axis=0)))
