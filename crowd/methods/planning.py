"""One round of retraining: from all the answers so far to labels, a model, and what to ask for next."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from baselines.taggers.lattice import Array
from crowd.methods import learners, worker_model
from crowd.methods.learners import Learner, Pool
from crowd.methods.schemes import Codes
from crowd.methods.selection import SELECTORS, uncertainty
from crowd.methods.strategy import ACCEPTED, OPEN, Decision, Strategy, decide
from crowd.methods.worker_model import Quality

WORTH = 0.5
"""What an uncertain label in a new item is worth against one in an item that has answers: it takes two votes."""
CONFIDENT = 0.05
"""With fewer wrong labels expected than this, an item gets no more votes."""
OVERHEAD = 10
"""Tokens added to an item's price when ranking by cost, or one-word items would always win."""
FEWEST_TO_JUDGE = 5


@dataclass
class Evidence:
    """All that a strategy may know. Items are named by their place in the pool."""

    answers: dict[int, dict[str, Codes]] = field(default_factory=dict)
    decisions: dict[int, Decision] = field(default_factory=dict)
    known: dict[int, Codes] = field(default_factory=dict)
    """The seed set, gold questions, and what an organiser has reviewed."""
    exhausted: set[int] = field(default_factory=set)
    """Items that can get no more answers."""


@dataclass(frozen=True)
class Plan:
    learner: Learner | None
    order: Array
    """The priority queue: every item that has no answer, the most informative first."""
    decisions: dict[int, Decision]
    workers: Mapping[str, Quality]
    blocked: set[str]
    trusted: set[str]


def judge(workers: Mapping[str, Quality], strategy: Strategy) -> tuple[set[str], set[str]]:
    """Who is blocked, and who is trusted."""
    seasoned = {name: quality for name, quality in workers.items() if quality.answers >= FEWEST_TO_JUDGE}
    poor = {name for name, quality in seasoned.items() if quality.high < strategy.block_below}
    if poor and len(poor) > len(workers) / 2:  # then the task is hard, and blocking most people would only stall it
        poor = set(sorted(poor, key=lambda name: (seasoned[name].high, name))[: len(workers) // 2])
    return poor, {name for name, quality in seasoned.items() if quality.low > strategy.bypass_above}


def plan(pool: Pool, evidence: Evidence, strategy: Strategy, shuffled: Array, *, estimate: bool = False) -> Plan:
    """`shuffled` is the random order of the pool, which stands until there is a model and breaks ties after."""
    answered = [place for place, answers in evidence.answers.items() if answers]
    workers: Mapping[str, Quality] = {}
    decisions, doubts = dict(evidence.decisions), {}
    if answered and (estimate or strategy.estimates_workers):
        places = list(dict.fromkeys([*answered, *evidence.known]))
        known = {n: evidence.known[place] for n, place in enumerate(places) if place in evidence.known}
        answers = [evidence.answers.get(place, {}) for place in places]
        fitted = worker_model.estimate(
            [pool.items[place] for place in places], answers, pool.scheme, known, pool.spelling
        )
        workers = fitted.workers
        if strategy.combine == "aware":
            for place, labels, doubt in zip(answered, fitted.labels, fitted.doubt, strict=False):
                decisions[place], doubts[place] = Decision(ACCEPTED, len(evidence.answers[place]), labels), doubt

    if strategy.combine != "aware":
        for place in evidence.exhausted.intersection(answered) - set(evidence.known):
            if decisions[place].state == OPEN:
                decisions[place] = decide(evidence.answers[place], pool.scheme, strategy, last=True)

    pieces = {place: decision.pieces for place, decision in decisions.items()}
    learner = learners.train(pool, pieces | {place: [(0, codes)] for place, codes in evidence.known.items()})
    fresh = shuffled[~np.isin(shuffled, [*answered, *evidence.known, *evidence.exhausted])]
    prices = pool.sizes + OVERHEAD if strategy.cost == "tokens" else np.ones(len(pool.sizes))
    going_rate = 0.0
    if learner and len(fresh) and ((selector := SELECTORS[strategy.select]) or doubts):
        probabilities = learner.probabilities(pool)
        if selector:
            gain = selector(probabilities, pool.lattice) / (prices if selector is uncertainty else 1)
            fresh = fresh[np.argsort(-gain[fresh], kind="stable")]
        going_rate = float((uncertainty(probabilities, pool.lattice) / prices)[fresh[:50]].mean())

    blocked, trusted = judge(workers, strategy)
    for place, doubt in doubts.items():
        if place not in evidence.known and place not in evidence.exhausted:
            wanted = _votes_wanted(
                evidence.answers[place], doubt, WORTH * going_rate * prices[place], strategy, trusted
            )
            if wanted > len(evidence.answers[place]):
                decisions[place] = Decision(OPEN, wanted, decisions[place].labels)
    return Plan(learner, fresh, decisions, workers, blocked, trusted)


def _votes_wanted(workers: Collection[str], doubt: float, rival: float, strategy: Strategy, trusted: set[str]) -> int:
    """Another vote is bought when the labels that it may mend outweigh what a new item would teach at that price."""
    count = len(workers)
    if count >= strategy.max_votes or not trusted.isdisjoint(workers):
        return count
    return count + (count < strategy.first_votes or doubt > max(rival, CONFIDENT))
