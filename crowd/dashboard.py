"""The figures that an organiser watches."""

from __future__ import annotations

from collections import defaultdict
from itertools import combinations
from typing import Any

import numpy as np
from django.db.models import Avg, Count, Max, Q, Sum

from crowd.methods.strategy import ACCEPTED, Strategy, decide
from crowd.models import Campaign, Item


def figures(campaign: Campaign) -> dict[str, Any]:
    rows = list(campaign.answers.values_list("item", "labels", "seconds", "set_aside"))
    by_item = defaultdict(list)
    for item, labels, _, set_aside in rows:
        if not set_aside:
            by_item[item].append(np.array(labels))
    states = dict(campaign.items.values_list("state").annotate(Count("pk")).order_by())
    settled = campaign.items.filter(state=Item.State.ACCEPTED).values_list("pk", flat=True)
    return {
        "states": states,
        "pool": sum(states.get(state, 0) for state in ("new", "open", "accepted", "discarded")),
        "set_aside": sum(bool(row[3]) for row in rows),
        "seconds": float(np.median([row[2] for row in rows])) if rows else None,
        "agreement": _agreement(campaign, list(by_item.values())),
        "saved": _saved(campaign, [by_item[pk] for pk in settled]) if campaign.strategy.estimates_workers else None,
        "staleness": campaign.leases.aggregate(mean=Avg("staleness"), most=Max("staleness")),
        "out": campaign.leases.filter(active=True).aggregate(price=Sum("price"))["price"] or 0,
        "workers": campaign.workers.select_related("user")
        .annotate(count=Count("answers"), spam=Count("answers", filter=~Q(answers__set_aside="")))
        .filter(count__gt=0)
        .order_by("-count"),
    }


def _agreement(campaign: Campaign, answers: list[list[Any]]) -> float | None:
    """Between two workers on one item, leaving out the tokens that both left plain."""
    same = judged = 0
    for one, other in (pair for given in answers for pair in combinations(given, 2)):
        counted = (one > 0) | (other > 0) | (not campaign.scheme.is_sequence)
        same, judged = same + int((counted & (one == other)).sum()), judged + int(counted.sum())
    return same / judged if judged else None


def _saved(campaign: Campaign, accepted: list[list[Any]]) -> int:
    """A lower bound: the accepted items for which the paper's voting would have bought at least one more answer."""
    voting = Strategy.preset(campaign.scheme, combine="vote")
    return sum(
        decide({str(n): codes for n, codes in enumerate(given)}, campaign.scheme, voting).state != ACCEPTED
        for given in accepted
        if 0 < len(given) < voting.max_votes
    )
