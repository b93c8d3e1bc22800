"""The words as evidence for a token's label.

The weights here and in worker_model were chosen on a quarter of the public entity recording; docs/crowd-results.md says
how.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from baselines.taggers.lattice import Array, Lattice
from baselines.taggers.word_features import shape
from crowd.methods.items import Item
from crowd.methods.schemes import Scheme

VIEWS = {"word": (1.0, 3), "left": (0.4, 5), "right": (0.4, 5), "suffix": (0.3, 5)}
"""Each view's weight, and how many tokens it takes to outweigh what the shape alone says."""
LOWER, NAME, COMMON, COMMON_OPENER, UNCLEAR = range(5)
NAME_ODDS = np.array([[-8, -3], [1, 1], [-1, -1], [-4, -4], [0, 0]])
"""For each of those spellings, the log odds of beginning a name and of being inside one."""


@dataclass(frozen=True)
class Spelling:
    """How often each word is in lower case, and how often it has a capital that its place does not explain."""

    lower: Counter[str]
    capital: Counter[str]

    @classmethod
    def of(cls, items: Iterable[Item]) -> Spelling:
        found = cls(Counter(), Counter())
        for item in items:
            found.lower.update(token for token in item.tokens if token.islower())
            if not _shouted(item):
                found.capital.update(token.lower() for token in item.tokens[1:] if token[:1].isupper())
        return found

    def kind(self, token: str, forced: bool) -> int:
        lower, capital = self.lower[word := token.lower()], self.capital[word]
        if token == word:
            return LOWER
        if not lower:
            return NAME if capital or not forced else UNCLEAR
        return UNCLEAR if capital > lower else COMMON_OPENER if forced else COMMON


def _shouted(item: Item) -> bool:
    return " ".join(item.tokens).isupper()


def name_prior(items: Sequence[Item], beliefs: Array, scheme: Scheme, spelling: Spelling) -> Array:
    """Crowds share habits, such as marking "soccer" as a name, which no confusion matrix can undo. Spelling can.

    It applies only to the entity types that the crowd itself mostly finds at capitals, so not to diseases, say.
    """
    if scheme.kind != "entities":
        return np.zeros_like(beliefs)
    rows = (
        (token, n == 0 or loud) for item in items for loud in [_shouted(item)] for n, token in enumerate(item.tokens)
    )
    kinds = np.array([spelling.kind(*row) for row in rows])
    beginnings = beliefs[:, 1::2] * (beliefs[:, 1::2] > 0.5)
    are_names = beginnings[kinds != LOWER].sum(axis=0) > beginnings[kinds == LOWER].sum(axis=0)
    return np.hstack([np.zeros((len(NAME_ODDS), 1)), np.kron(are_names, NAME_ODDS)])[kinds]


def _groups(keys: Array) -> sparse.csr_array:
    codes = pd.factorize(keys)[0]
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))


def _keys(item: Item) -> Iterable[tuple[str, ...]]:
    beside = ["", *(token.lower() if token.isalpha() else shape(token) for token in item.tokens), ""]
    loud = _shouted(item)
    for n, token in enumerate(item.tokens):
        form, word = f"{shape(token)[:3]} {n == 0} {loud}", token.lower()
        yield (
            form,
            f"{word} {token[:1].isupper()}",
            f"{beside[n]} {form}",
            f"{beside[n + 2]} {form}",
            f"{word[-3:]} {form}",
        )


class Wording:
    """What the same word, shape and neighbours were elsewhere.

    A token's own sentence is left out of its counts. Otherwise a wrong label would vouch for itself.
    """

    def __init__(self, items: Sequence[Item], lattice: Lattice) -> None:
        keys = np.array([row for item in items for row in _keys(item)], dtype=object)
        sentence = np.repeat(np.arange(len(items)), lattice.lengths)
        self.views = {
            name: (everywhere, _groups(everywhere.indices.astype(np.int64) * len(items) + sentence))
            for name, everywhere in zip(["shape", *VIEWS], map(_groups, keys.T), strict=True)
        }

    def evidence(self, beliefs: Array) -> Array:
        """Log likelihood ratios for each token and label."""

        def elsewhere(name: str, fallback: Array, strength: float) -> Array:
            everywhere, here = self.views[name]
            counts = (
                np.maximum(everywhere @ (everywhere.T @ beliefs) - here @ (here.T @ beliefs), 0) + strength * fallback
            )
            return counts / counts.sum(axis=1, keepdims=True)

        overall = (beliefs.sum(axis=0) + 1) / (len(beliefs) + beliefs.shape[1])
        by_shape = elsewhere("shape", overall, 5)
        total = np.log(by_shape / overall)
        for name, (weight, strength) in VIEWS.items():
            total += weight * np.log(elsewhere(name, by_shape, strength) / by_shape)
        return total
