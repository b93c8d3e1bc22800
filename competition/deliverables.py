"""A team's code, report and declaration of outside data. They are stored for marking, and never opened or run."""

from __future__ import annotations

from typing import Any

from django.core.files import File
from django.utils import timezone

from competition import schedule
from competition.locking import changing
from competition.models import Deliverable, Task, Team
from competition.scoring.predictions import check_size
from competition.visibility import Viewer
from sharedtask import blobs, throttle
from sharedtask.errors import Forbidden
from sharedtask.models import User


def latest(team: Team) -> list[Deliverable]:
    """Earlier ones are kept, so that a wrong upload loses nothing."""
    return list({item.kind: item for item in reversed(team.deliverables.all())}.values())


def _team(task: Task, user: User) -> Team:
    team = Viewer(task, user).require_team()
    if not task.asks_for_report:
        raise Forbidden("This task does not ask for code or a report.")
    if task.published_at:  # reports are usually finished after the last run, so the close does not end this
        schedule.check_not_over(task, team, timezone.now())
    return team


def hand_in(task: Task, user: User, files: dict[str, File[Any]], outside_data: str) -> None:
    _team(task, user)
    throttle.spend("post", f"user{user.pk}")
    for file in files.values():
        check_size(file.size)
    digests = {kind: blobs.store(file) for kind, file in files.items()}
    with changing(task) as task:
        team = _team(task, user)
        for kind, file in files.items():
            team.deliverables.create(kind=kind, name=blobs.file_name(file.name or kind), digest=digests[kind])
        Team.objects.filter(pk=team.pk).update(outside_data=outside_data)
