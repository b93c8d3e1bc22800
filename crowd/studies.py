"""Studies on a marketplace: publishing, arrivals and pay. Quality steers weighting and serving, never pay."""

from __future__ import annotations

from collections.abc import Mapping

from django.db import IntegrityError, transaction
from django.db.models import Count, F, Q, QuerySet

from crowd import campaigns
from crowd.marketplaces import MARKETPLACES, prolific
from crowd.models import Bonus, Sitting, Study
from sharedtask.errors import Forbidden, Refusal, Unavailable

LEAST_HOURLY_CENTS = 800
AWAITING, APPROVED = "AWAITING REVIEW", "APPROVED"


def draft(study: Study, link: str) -> None:
    if study.campaign.audits:
        raise Refusal("An audit is only for named people.")
    if study.marketplace == "prolific":
        if study.reward * 60 < LEAST_HOURLY_CENTS * study.minutes:
            least = -(-LEAST_HOURLY_CENTS * study.minutes // 60)
            raise Refusal(
                f"Prolific asks for USD 8 an hour at least. For {study.minutes} minutes that is {least} cents."
            )
        study.remote_id, study.total_cost = prolific.create_draft(study, link)
    study.save()


def set_active(study: Study, active: bool) -> None:
    if study.marketplace == "prolific":
        # Asked first, so that pressing again after a lost reply does no harm.
        actions = {"UNPUBLISHED": "PUBLISH", "PAUSED": "START"} if active else {"ACTIVE": "PAUSE"}
        if action := actions.get(prolific.status(study)):
            prolific.transition(study, action)
    study.status = Study.Status.ACTIVE if active else Study.Status.PAUSED
    study.save(update_fields=["status"])


def arrive(study: Study, query: Mapping[str, str]) -> Sitting:
    person, remote_id = MARKETPLACES[study.marketplace].verify(study, query)
    with campaigns.locked(study.campaign) as campaign:
        if sitting := study.sittings.filter(remote_id=remote_id).first():
            return sitting
        # Prolific itself decides who gets a place, and replaces people who leave.
        full = study.sittings.count() >= study.places
        if study.marketplace != "prolific" and (study.status != Study.Status.ACTIVE or full):
            raise Forbidden("This study is not taking more people now.")
        worker, _ = campaign.workers.get_or_create(name=f"{study.marketplace}:{person}")
        return study.sittings.create(worker=worker, remote_id=remote_id)


def with_work(sittings: QuerySet[Sitting]) -> QuerySet[Sitting]:
    done = Count("worker__answers", filter=Q(worker__answers__answered_at__gte=F("started_at")))
    return sittings.select_related("worker", "study", "bonus").annotate(done=done).order_by("pk")


def refresh(study: Study) -> None:
    for found in prolific.submissions(study):
        study.sittings.filter(remote_id=found["id"]).update(status=found["status"].replace("_", " "))


def approve(study: Study, sitting_ids: list[int]) -> int:
    refresh(study)
    waiting = list(study.sittings.filter(pk__in=sitting_ids, status=AWAITING))
    for sitting in waiting:
        prolific.approve(sitting)
        study.sittings.filter(pk=sitting.pk).update(status=APPROVED)
    return len(waiting)


def prepare_bonuses(study: Study, sitting_ids: list[int], cents: int) -> None:
    """Records the intent. A sitting gets one bonus at most, by constraint."""
    chosen = list(study.sittings.filter(pk__in=sitting_ids, bonus=None))
    if not chosen or cents < 1:
        raise Refusal("Tick people who have no bonus yet, and give an amount.")
    batch, cost = prolific.set_up_bonuses(study, chosen, cents)
    try:
        with transaction.atomic():
            Bonus.objects.bulk_create(Bonus(sitting=one, cents=cents, batch=batch, batch_cost=cost) for one in chosen)
    except IntegrityError as error:
        raise Refusal("Some of these people were given a bonus a moment ago.") from error


def _batch(study: Study, batch: str) -> QuerySet[Bonus]:
    return Bonus.objects.filter(sitting__in=study.sittings.all(), batch=batch)


def pay(study: Study, batch: str) -> None:
    bonuses = _batch(study, batch)
    # Committed before the call: after a crash, a time-out or a second click, the batch is no longer ready.
    with transaction.atomic(durable=True), campaigns.locked(study.campaign):
        if not bonuses.filter(state=Bonus.State.READY).update(state=Bonus.State.UNKNOWN):
            raise Refusal("These bonuses were already sent.")
    try:
        prolific.pay_bonuses(batch)
    except prolific.Declined:
        bonuses.update(state=Bonus.State.READY)
        raise
    except Unavailable as error:
        raise Refusal(
            f"{error} The bonuses may have been paid, so they will not be sent again. Check there."
        ) from error
    bonuses.update(state=Bonus.State.PAID)


def conclude(study: Study, batch: str, paid: bool) -> None:
    """The organiser's word on a batch that is not known to be paid: it was, or it is dropped."""
    with campaigns.locked(study.campaign):
        open_ones = _batch(study, batch).exclude(state=Bonus.State.PAID)
        if paid:
            open_ones.update(state=Bonus.State.PAID)
        else:
            open_ones.delete()
