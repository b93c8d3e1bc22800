"""The daily quota. It binds the team and each member, so moving between teams gains no runs."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from competition.models import Participant, Submission, Task, Team
from sharedtask.errors import TooSoon
from sharedtask.times import spoken


@dataclass(frozen=True)
class Allowance:
    left: int
    resets_at: datetime


def day(task: Task, now: datetime) -> tuple[datetime, datetime]:
    """The calendar day in the task's zone: 23 or 25 hours long when the clocks change."""
    today = now.astimezone(task.zone).date()
    start, end = (datetime.combine(date, time(), task.zone).astimezone(UTC) for date in (today, today + timedelta(1)))
    return start, end


def _binding(task: Task, team: Team, now: datetime) -> set[int]:
    start, end = day(task, now)
    today = Submission.objects.filter(submitted_at__gte=start, submitted_at__lt=end).values_list("pk", flat=True)
    return set(today.filter(team=team).union(today.filter(carriers__team=team)))


def _balance(task: Task, team: Team, now: datetime) -> int:
    start, end = day(task, now)
    given = team.extra_runs.filter(given_at__gte=start, given_at__lt=end).count()
    return task.daily_limit + given - len(_binding(task, team, now))


def allowance(task: Task, team: Team, now: datetime) -> Allowance:
    return Allowance(max(0, _balance(task, team, now)), day(task, now)[1])


def overdrawn(task: Task, team: Team, now: datetime) -> int:
    return max(0, -_balance(task, team, now))


def check(task: Task, team: Team, now: datetime) -> None:
    if (left := allowance(task, team, now)).left == 0:
        raise TooSoon(
            f"Your team has used today's runs ({task.daily_limit} a day). "
            f"You get more on {spoken(left.resets_at, task.zone)}.",
            math.ceil((left.resets_at - now).total_seconds()),
        )


def carry(task: Task, leaver: Participant, now: datetime) -> None:
    """Someone who leaves has seen the scores of the team's runs, so these follow them for the rest of the day."""
    if leaver.team:
        start, _ = day(task, now)
        leaver.carried.add(*leaver.team.submissions.filter(submitted_at__gte=start).values_list("pk", flat=True))


def most_runs_so_far(task: Task, now: datetime) -> int:
    days = (now.astimezone(task.zone).date() - task.opens_at.astimezone(task.zone).date()).days + 1
    return task.daily_limit * max(days, 0)
