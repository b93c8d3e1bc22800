"""What an organiser decides about items, answers and workers. A reviewed item is final."""

from __future__ import annotations

from django.db.models import Exists, OuterRef, Q, QuerySet

from crowd import answers, campaigns, leases
from crowd.models import Answer, Campaign, Item, Worker
from sharedtask.errors import Refusal

BLOCKED = "The worker was blocked"
FILTERS = {
    "unreviewed": ("Not yet reviewed", Q(reviewed=False)),
    "unsettled": ("Open or discarded", Q(reviewed=False) & ~Q(state=Item.State.ACCEPTED)),
    "spam": ("With answers set aside", Q(Exists(Answer.objects.filter(item=OuterRef("pk")).exclude(set_aside="")))),
    "reviewed": ("Reviewed", Q(reviewed=True)),
}


def reviewable(campaign: Campaign) -> QuerySet[Item]:
    states = [Item.State.OPEN, Item.State.ACCEPTED, Item.State.DISCARDED]
    return campaign.items.filter(Exists(Answer.objects.filter(item=OuterRef("pk"))), state__in=states).order_by("pk")


def decide_item(campaign: Campaign, item: Item, labels: object | None) -> None:
    """Accepts it with these labels, or with None rejects it."""
    codes = None if labels is None else campaign.scheme.encode(item.plain, labels).tolist()
    state = Item.State.DISCARDED if codes is None else Item.State.ACCEPTED
    with campaigns.locked(campaign):
        Item.objects.filter(pk=item.pk).update(state=state, labels=codes, fragments=[], reviewed=True)
        campaigns.retrain_soon(campaign)


def count_answer(campaign: Campaign, answer_id: int, counts: bool) -> None:
    with campaigns.locked(campaign) as campaign:
        if not (answer := campaign.answers.filter(pk=answer_id).first()):
            raise Refusal("There is no such answer.")
        Answer.objects.filter(pk=answer.pk).update(set_aside="" if counts else "Rejected in review")
        answers.settle(campaign, answer.item)
        campaigns.retrain_soon(campaign)


def block(campaign: Campaign, worker_id: int, blocked: bool) -> None:
    """A blocked worker's answers stop counting, and their items go out again. Letting them in undoes both."""
    with campaigns.locked(campaign) as campaign:
        if not (worker := campaign.workers.filter(pk=worker_id).first()):
            raise Refusal("There is no such worker.")
        worker.standing = Worker.Standing.BLOCKED if blocked else Worker.Standing.PARDONED
        worker.save(update_fields=["standing"])
        if blocked:
            leases.release(campaign, worker.leases.all())
        affected = worker.answers.filter(set_aside="" if blocked else BLOCKED)
        items = [answer.item for answer in affected.select_related("item")]
        affected.update(set_aside=BLOCKED if blocked else "")
        for item in items:
            answers.settle(campaign, item)
        campaigns.retrain_soon(campaign)
