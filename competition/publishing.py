"""Closing a task and publishing its final ranking."""

from __future__ import annotations

import time
from datetime import datetime, timedelta

from django.db.models import Max
from django.utils import timezone

from competition import schedule
from competition.locking import changing, log
from competition.models import RevealedSolution, Task
from sharedtask.errors import Refusal
from sharedtask.models import User
from sharedtask.times import spoken

LONGEST_FLIGHT = timedelta(seconds=60)
"""An upload still in flight after this long was lost in a crash."""


def last_extension(task: Task, now: datetime) -> datetime | None:
    """The end of the last extension that is still open."""
    still_open = task.teams.filter(extended_until__gt=now - schedule.grace(), disqualified=False)
    return still_open.aggregate(last=Max("extended_until"))["last"]


def _uploads_in_flight(task: Task) -> bool:
    return task.in_flight.filter(received_at__gt=timezone.now() - LONGEST_FLIGHT).exists()


def _check_no_extension(task: Task) -> None:
    if last := last_extension(task, timezone.now()):
        raise Refusal(f"A team has an extension until {spoken(last, task.zone)}. Wait for it, or end it in the admin.")


def close_and_publish(task: Task, by: User | None) -> None:
    with changing(task) as task:
        if task.published_at:
            return
        if not task.is_live:
            raise Refusal("This task is still a draft, so it has no ranking to publish.")
        _check_no_extension(task)
        now = timezone.now()
        task.closes_at, task.opens_at = min(task.closes_at or now, now), min(task.opens_at, now)
        task.save(update_fields=["opens_at", "closes_at"])
    until = time.monotonic() + LONGEST_FLIGHT.total_seconds()
    while _uploads_in_flight(task) and time.monotonic() < until:
        time.sleep(0.1)
    with changing(task) as task:
        _check_no_extension(task)
        if not task.published_at:
            _publish(task)
            log(task, by, "Closed the task and published the final ranking.")


def if_due(task: Task) -> Task:
    """Publishes at the set time. Whoever looks first does it, so it needs no worker."""
    if _is_due(task):
        with changing(task) as current:
            if _is_due(current):
                _publish(current)
                current.interventions.create(who="the schedule", what="Published the final ranking at the set time.")
        task.refresh_from_db()
    return task


def _is_due(task: Task) -> bool:
    now = timezone.now()
    if task.published_at or not task.is_live or not task.publish_at or task.publish_at > now:
        return False
    return schedule.is_over(task, None, now) and not last_extension(task, now) and not _uploads_in_flight(task)


def _publish(task: Task) -> None:
    task.published_at = timezone.now()
    task.save(update_fields=["published_at"])
    note_revealed(task)


def note_revealed(task: Task) -> None:
    RevealedSolution.objects.get_or_create(fingerprint=task.facts["fingerprint"])
