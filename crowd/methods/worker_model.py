"""Labels from answers, weighing each worker by what the answers themselves show of them.

It is Dawid and Skene's model, fitted by EM, with three additions for sequences. The true labels form a chain that
allows
only valid sequences. A worker's confusion matrix depends on the label that they gave the token before, since a missed
entity stays missed (Simpson and Gurevych 2019). And the words are evidence: see `crowd.methods.wording`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import betaincinv

from baselines.taggers.lattice import Array, Lattice
from crowd.methods.items import Item
from crowd.methods.schemes import Codes, Scheme
from crowd.methods.wording import Spelling, Wording, name_prior

Answers = Mapping[str, Codes]
"""One item's answers, by worker, in the order given."""
WARM_UP = 3
"""Rounds on the votes alone, before the words have a say."""
LIKE_THE_CROWD = {"tokens": 4, "classes": 10}
"""A worker is taken to be like the crowd until they have given about this many labels of a kind."""
FORBIDDEN = -1e4


@dataclass(frozen=True)
class Tuning:
    votes: float
    """The weight of the votes. Below 1, since workers err together and the model takes them to be independent."""
    words: float
    diagonal: float
    """Right answers credited to the crowd in advance, so that a few answers cannot swap two labels' meanings."""
    iterations: int


TUNINGS = {
    "entities": Tuning(votes=0.6, words=1, diagonal=90, iterations=12),
    "casing": Tuning(votes=1, words=0.3, diagonal=90, iterations=12),
    "classes": Tuning(votes=1, words=0, diagonal=10, iterations=30),
}


@dataclass(frozen=True)
class Quality:
    """The estimated share of labels that a worker gets right, among tokens where they or the truth have one."""

    value: float
    low: float
    high: float
    answers: int


@dataclass(frozen=True)
class Estimate:
    labels: list[Codes]
    doubt: Array
    """For each item, the expected number of wrong labels."""
    workers: dict[str, Quality]


def _normalised(counts: Array) -> Array:
    return counts / counts.sum(axis=-1, keepdims=True)


class _Votes:
    """Every label of every answer, as flat arrays."""

    def __init__(self, answers: Sequence[Answers], lattice: Lattice, scheme: Scheme) -> None:
        size = len(scheme.labels)
        self.names = sorted({worker for given in answers for worker in given})
        number = {worker: n for n, worker in enumerate(self.names)}
        flat = [
            (place, number[worker], codes) for place, given in enumerate(answers) for worker, codes in given.items()
        ]
        places, workers = (np.array([row[column] for row in flat], dtype=np.int64) for column in (0, 1))
        lengths = lattice.lengths[places]
        offsets = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        self.answer_counts = np.bincount(workers)
        self.token, self.worker = np.repeat(lattice.starts[places], lengths) + offsets, np.repeat(workers, lengths)
        self.label = np.concatenate([row[2] for row in flat]).astype(np.int64)
        # Only the entity type of the label before matters: none, or which.
        before = np.where(offsets > 0, (np.roll(self.label, 1) + 1) // 2, 0) * (scheme.kind == "entities")
        self.shape = (len(self.names), (size + 1) // 2 if scheme.kind == "entities" else 1, size)
        cells = np.ravel_multi_index((self.worker, before, self.label), self.shape)
        dimensions = (int(lattice.lengths.sum()), int(np.prod(self.shape)))
        self.matrix = sparse.csr_array((np.ones(len(cells)), (self.token, cells)), dimensions)

    def counts(self, beliefs: Array) -> Array:
        """By worker, label before, true label and given label."""
        return (self.matrix.T @ beliefs).reshape(*self.shape, -1).swapaxes(2, 3)

    def evidence(self, beliefs: Array, diagonal: float) -> Array:
        """The log likelihood of each token's votes, under each true label."""
        counts, size = self.counts(beliefs), beliefs.shape[1]
        crowd = _normalised(counts.sum(axis=0) + 0.5 + diagonal * np.eye(size))
        confusion = _normalised(counts + LIKE_THE_CROWD["tokens"] * crowd)
        return self.matrix @ np.log(confusion).swapaxes(2, 3).reshape(-1, size)


class _ClassVotes(_Votes):
    def evidence(self, beliefs: Array, diagonal: float) -> Array:
        """Each vote is left out of its own worker's matrix, or a newcomer's few votes would vouch for themselves."""
        counts, own = self.counts(beliefs)[:, 0], beliefs[self.token]
        crowd = _normalised(counts.sum(axis=0) + 0.5 + diagonal * np.eye(beliefs.shape[1]))
        alike = counts[self.worker, :, self.label] - own + LIKE_THE_CROWD["classes"] * crowd[:, self.label].T
        likelihood = alike / (counts.sum(axis=2)[self.worker] - own + LIKE_THE_CROWD["classes"])
        np.add.at(total := np.zeros_like(beliefs), self.token, np.log(likelihood))
        return total


def estimate(
    items: Sequence[Item],
    answers: Sequence[Answers],
    scheme: Scheme,
    known: Mapping[int, Codes] | None = None,
    spelling: Spelling | None = None,
) -> Estimate:
    """`known` gives the true labels of some items, such as gold questions. Every other item needs an answer."""
    size, lattice = len(scheme.labels), Lattice(np.array([scheme.length(item) for item in items]))
    votes, tuning = (_Votes if scheme.is_sequence else _ClassVotes)(answers, lattice, scheme), TUNINGS[scheme.kind]
    prior = np.zeros((votes.matrix.shape[0], size))
    for place, codes in (known or {}).items():
        prior[lattice.starts[place] : lattice.starts[place] + len(codes)] = FORBIDDEN * (1 - np.eye(size)[codes])
    forbidden = np.where(scheme.allowed, 0, FORBIDDEN)

    tallies = np.bincount(votes.token * size + votes.label, minlength=prior.size).reshape(prior.shape) + 1e-3
    prior += name_prior(items, _normalised(tallies), scheme, spelling or Spelling.of(items))
    tallies[:, 1:] *= 2 if scheme.is_sequence else 1  # crowds miss labels far more often than they invent them
    beliefs = _normalised(tallies * (prior > FORBIDDEN / 2))
    inner = np.setdiff1d(np.arange(len(beliefs)), lattice.starts)
    moves = beliefs[inner - 1].T @ beliefs[inner]
    wording = Wording(items, lattice) if tuning.words else None
    for iteration in range(tuning.iterations):
        scores = prior + tuning.votes * votes.evidence(beliefs, tuning.diagonal)
        if wording and iteration >= WARM_UP:
            scores += tuning.words * wording.evidence(beliefs)
        first = np.log(_normalised(beliefs[lattice.starts].sum(axis=0) + size)) + forbidden[0]
        beliefs, moves = lattice.marginals(scores, np.log(_normalised(moves + 1)) + forbidden, first)

    path = lattice.best(np.log(beliefs + 1e-12), forbidden, forbidden[0]).astype(np.int16)
    doubt = lattice.totals(1 - beliefs[np.arange(len(path)), path])
    return Estimate(lattice.split(path), doubt, _qualities(votes, beliefs, scheme))


def _qualities(votes: _Votes, beliefs: Array, scheme: Scheme) -> dict[str, Quality]:
    counts = votes.counts(beliefs).sum(axis=1)
    if scheme.is_sequence:
        counts[:, 0, 0] = 0  # agreeing on the many plain tokens shows nothing
    right = np.trace(counts, axis1=1, axis2=2)
    wrong = counts.sum(axis=(1, 2)) - right
    # The labels of one answer stand or fall together, so an answer counts as two observations at most.
    weight = np.minimum(1, 2 * votes.answer_counts / np.maximum(right + wrong, 1e-9))
    shape = 1 + weight * right, 1 + weight * np.maximum(wrong, 0)
    columns = shape[0] / sum(shape), betaincinv(*shape, 0.05), betaincinv(*shape, 0.95), votes.answer_counts
    return {name: Quality(*row) for name, *row in zip(votes.names, *(c.tolist() for c in columns), strict=True)}
