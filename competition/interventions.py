"""What an organiser may do to a team or a run. Each is logged with who, when and why."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.utils import timezone

from competition import quota, solutions, standings
from competition.locking import changing, log
from competition.models import Task, Team
from competition.scoring.results import Result, score_file
from sharedtask import blobs
from sharedtask.errors import Refusal
from sharedtask.models import User
from sharedtask.times import spoken


@contextmanager
def _on_team(task: Task, team_id: int, why: str) -> Iterator[Team]:
    if not why.strip():
        raise Refusal("Give a reason. It goes into the task's log.")
    with changing(task) as task:
        if not (team := task.teams.filter(pk=team_id).first()):
            raise Refusal("That team no longer exists.")
        yield team


def try_file(task: Task, data: bytes, name: str, by: User, why: str = "") -> Result:
    """Leaves the board alone. It is logged all the same, since it shows a private score."""
    result = score_file(solutions.of(task), data, task.scorer)
    log(task, by, f"Tried the file {blobs.file_name(name)}.", why)
    return result


def give_run_back(task: Task, team_id: int, by: User, why: str) -> None:
    with _on_team(task, team_id, why) as team:
        # A merge or a lowered limit can leave a team past its quota, and it must still gain one run.
        for _ in range(1 + quota.overdrawn(team.task, team, timezone.now())):
            team.extra_runs.create()
        log(task, by, f"Gave {team} a run back, for today.", why)


def extend(task: Task, team_id: int, until: datetime | None, by: User, why: str) -> None:
    with _on_team(task, team_id, why) as team:
        closes_at = team.task.closes_at
        if team.task.published_at:
            raise Refusal("The final ranking is published, so no team can have more time.")
        if until and (closes_at is None or until <= closes_at):
            raise Refusal("An extension must end after the task's closing time.")
        team.extended_until = until
        team.save(update_fields=["extended_until"])
        what = f"Extended {team} until {spoken(until, task.zone)}." if until else f"Ended the extension of {team}."
        log(task, by, what, why)


def disqualify(task: Task, team_id: int, on: bool, by: User, why: str) -> None:
    with _on_team(task, team_id, why) as team:
        team.disqualified = on
        team.save(update_fields=["disqualified"])
        log(task, by, f"{'Disqualified' if on else 'Reinstated'} {team}.", why)


def hide_run(task: Task, run_id: int, on: bool, by: User, why: str) -> None:
    team_id = task.submissions.filter(pk=run_id).values_list("team", flat=True).first()
    with _on_team(task, team_id or 0, why) as team:
        team.submissions.filter(pk=run_id).update(hidden=on, final=False)
        standings.refresh(team.task, team)
        log(task, by, f"{'Hid' if on else 'Restored'} run {run_id} of {team}.", why)
