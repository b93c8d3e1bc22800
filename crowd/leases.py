"""Hands out items. A lease that is out counts against the item's votes and against the budget."""

from __future__ import annotations

import random
from datetime import datetime, timedelta
from enum import Enum

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from crowd import campaigns
from crowd.models import Campaign, Item, Lease, Worker


class NoItem(Enum):
    WAIT = "wait"
    FINISHED = "finished"


def next_for(campaign: Campaign, worker: Worker) -> Lease | NoItem:
    with campaigns.locked(campaign) as campaign:
        now = timezone.now()
        release(campaign, campaign.leases.filter(active=True, expires_at__lte=now))
        worker.refresh_from_db(fields=["standing"])
        if campaign.status == Campaign.Status.CLOSED or worker.is_blocked:
            return NoItem.FINISHED
        if lease := worker.leases.filter(active=True).select_related("item").first():
            return lease
        if campaign.status == Campaign.Status.PAUSED:
            return NoItem.WAIT
        unseen = campaign.items.exclude(Exists(Lease.objects.filter(item=OuterRef("pk"), worker=worker)))
        if item := _choose(campaign, unseen):
            return _lend(campaign, item, worker, now)
        # A lease may lapse, and an open item may yet need another vote.
        if (
            can_afford(campaign, 1)
            and unseen.filter(state=Item.State.OPEN, wanted__lte=F("votes") + F("leased")).exists()
        ):
            return NoItem.WAIT
        may_return = campaign.leases.filter(active=True).exists()
        if may_return and unseen.filter(state__in=[Item.State.NEW, Item.State.OPEN]).exists():
            return NoItem.WAIT
        return NoItem.FINISHED


def can_afford(campaign: Campaign, price: int) -> bool:
    return campaign.budget is None or campaign.spent + price <= campaign.budget


def is_spent(campaign: Campaign) -> bool:
    """Whether the budget can buy nothing more, and no lease is out that might give some back."""
    if campaign.budget is None or campaign.leases.filter(active=True, expires_at__gt=timezone.now()).exists():
        return False
    left = campaign.budget - campaign.spent
    wanting = campaign.items.filter(state__in=[Item.State.NEW, Item.State.OPEN])
    return left == 0 or (campaign.cost == "tokens" and not wanting.filter(size__lte=left).exists())


def release(campaign: Campaign, leases: QuerySet[Lease]) -> None:
    """Takes back leases that are out. Call under the lock."""
    for lease in leases.filter(active=True):
        Lease.objects.filter(pk=lease.pk).update(active=False)
        hold(campaign, lease, -1)


def hold(campaign: Campaign, lease: Lease, count: int) -> None:
    Item.objects.filter(pk=lease.item_id).update(leased=F("leased") + count)
    campaign.spent += count * lease.price
    campaign.save(update_fields=["spent", "cursor"])


def _choose(campaign: Campaign, unseen: QuerySet[Item]) -> Item | None:
    if not can_afford(campaign, 1):
        return None
    if campaign.cost == "tokens" and campaign.budget is not None:
        unseen = unseen.filter(size__lte=campaign.budget - campaign.spent)
    short_of_votes = unseen.filter(state=Item.State.OPEN, wanted__gt=F("votes") + F("leased"))
    item = min(short_of_votes[:20], key=lambda item: item.pk, default=None) or _fresh(campaign, unseen)
    if item and random.random() < campaign.question_share:
        return next(iter(unseen.filter(state=Item.State.QUESTION)[:1]), item)
    return item


def _fresh(campaign: Campaign, unseen: QuerySet[Item]) -> Item | None:
    order = campaigns.queue(campaign)
    while places := order[campaign.cursor : campaign.cursor + 32].tolist():
        # The state is checked here: in the query, it would tempt SQLite to scan every new item.
        states = dict(campaign.items.filter(place__in=places).values_list("place", "state"))
        for place in places:
            if states[place] == Item.State.NEW:
                # Near the end of a budget in tokens the best item may be too dear, and any that fits will do.
                return next(iter(unseen.filter(place=place)), None) or next(
                    iter(unseen.filter(state=Item.State.NEW)[:1]), None
                )
            campaign.cursor += 1
    return None


def _lend(campaign: Campaign, item: Item, worker: Worker, now: datetime) -> Lease:
    strategy = campaign.strategy
    if item.state == Item.State.NEW:
        item.state, item.wanted = Item.State.OPEN, strategy.first_votes
        item.save(update_fields=["state", "wanted"])
    lease = campaign.leases.create(
        item=item,
        worker=worker,
        price=strategy.price(item.size),
        staleness=campaign.received - campaign.learned,
        served_at=now,
        expires_at=now + timedelta(minutes=campaign.lease_minutes),
    )
    hold(campaign, lease, 1)
    return lease
