"""Accepting a submission. The page, the API and commands all come through `submit`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import DatabaseError
from django.utils import timezone

from competition import quota, schedule, solutions, standings
from competition.locking import changing, log
from competition.models import Statistics, Submission, Task, Team
from competition.models.submissions import MESSAGE_LENGTH
from competition.scoring import statistics
from competition.scoring.predictions import read_predictions
from competition.scoring.results import Result, score_file
from competition.scoring.solution import PARTITIONS
from competition.visibility import Viewer
from sharedtask import blobs, throttle
from sharedtask.errors import BadFile, Forbidden, Refusal
from sharedtask.models import User

WITHHELD = "This run is not clearly better than your leading run, so the Ladder keeps your score as it was."
REPEAT = "Your team sent these predictions before, so this cost no run."
LATE = "This run came after the close. It is scored for practice and is not ranked."


@dataclass(frozen=True)
class Upload:
    data: bytes
    name: str = "submission.csv"
    message: str = ""


@dataclass(frozen=True)
class Receipt:
    submission: Submission
    created: bool
    shown_score: float | None
    allowance: quota.Allowance
    notes: list[str]


@dataclass(frozen=True)
class Scored:
    """A result as it is stored."""

    fields: dict[str, Any]
    arrays: dict[str, tuple[bytes, bytes]]

    @classmethod
    def of(cls, task: Task, result: Result) -> Scored:
        fields: dict[str, Any] = {"fingerprint": result.predictions.fingerprint, "notes": result.predictions.notes}
        fields["figures"] = {"public": result.public.labels, "private": result.private.labels}
        arrays = {}
        for name, part in zip(PARTITIONS, (result.public, result.private), strict=True):
            values = statistics.replicates(part.counts, task.scorer, task.seed)
            low, high = statistics.interval(values)
            fields |= {f"{name}_score": part.score, f"{name}_low": low, f"{name}_high": high}
            arrays[name] = statistics.pack(part.counts), statistics.pack_replicates(values)
        return cls(fields, arrays)

    def rows(self, run: Submission) -> list[Statistics]:
        return [
            Statistics(submission=run, partition=name, counts=counts, replicates=values)
            for name, (counts, values) in self.arrays.items()
        ]

    def create(self, task: Task, **fields: Any) -> Submission:
        run = task.submissions.create(**self.fields, **fields)
        Statistics.objects.bulk_create(self.rows(run))
        return run


def score(task: Task, data: bytes) -> Scored:
    return Scored.of(task, score_file(solutions.of(task), data, task.scorer))


def submit(task: Task, user: User, upload: Upload, now: datetime | None = None) -> Receipt:
    """`now` is when the upload's last byte was read. It decides the deadline and the quota day alike."""
    now = now or timezone.now()
    team, _ = _admit(task, user, now)
    if len(upload.message) > MESSAGE_LENGTH or "\0" in upload.message:
        raise Refusal(f"The message must be plain text of at most {MESSAGE_LENGTH} characters.")
    with _refusals_limited(user), _in_flight(task, now):
        while True:
            scored = score(task, upload.data)
            # Only the lock decides, or a double click on the last run could be refused as over the quota.
            # This keeps the write outside it, and spares the disk a file that cannot count.
            if quota.allowance(task, team, now).left and not _earlier(team, scored, schedule.is_over(task, team, now)):
                blobs.store(upload.data)
            with changing(task) as current:
                if (current.solution, current.metric) == (task.solution, task.metric):
                    return _record(current, user, upload, scored, now)
            task = current  # rescored meanwhile


def check_format(viewer: Viewer, data: bytes) -> list[str]:
    """Reads a file without scoring it, and returns the notes."""
    viewer.require_inside()
    if not viewer.is_organiser:
        schedule.check_opened(viewer.task, timezone.now())
    throttle.spend("check", f"user{viewer.user.pk}")
    return read_predictions(data, solutions.of(viewer.task)).notes


def _admit(task: Task, user: User, now: datetime) -> tuple[Team, bool]:
    """The user's team, and whether the run is late."""
    team = Viewer(task, user).require_team()
    if team.disqualified:
        raise Forbidden("Your team is disqualified. Ask the organisers.")
    schedule.check_opened(task, now)
    if not task.late_submissions:
        schedule.check_not_over(task, team, now)
    return team, schedule.is_over(task, team, now)


def _earlier(team: Team, scored: Scored, late: bool) -> Submission | None:
    runs = team.submissions.filter(hidden=False) if late else team.submissions.counting()
    return runs.filter(fingerprint=scored.fields["fingerprint"]).in_time_order().first()


def _record(task: Task, user: User, upload: Upload, scored: Scored, now: datetime) -> Receipt:
    team, late = _admit(task, user, now)
    if not (run := (earlier := _earlier(team, scored, late))):
        quota.check(task, team, now)
        file = {"digest": blobs.store(upload.data), "file_name": blobs.file_name(upload.name)}
        run = scored.create(task, team=team, user=user, message=upload.message, submitted_at=now, late=late, **file)
        standings.refresh(task, team, new=run)
        run.refresh_from_db(fields=["revealed"])
    leader = run if run.revealed else team.submissions.filter(hidden=False, revealed=True).in_time_order().last()
    remarks = {REPEAT: earlier, LATE: run.late, WITHHELD: not run.revealed}
    notes = [*scored.fields["notes"], *(remark for remark, applies in remarks.items() if applies)]
    return Receipt(run, not earlier, leader.public_score if leader else None, quota.allowance(task, team, now), notes)


@contextmanager
def _refusals_limited(user: User) -> Iterator[None]:
    throttle.check("refused_upload", f"user{user.pk}")
    try:
        yield
    except BadFile:
        throttle.count("refused_upload", f"user{user.pk}")
        raise


@contextmanager
def _in_flight(task: Task, now: datetime) -> Iterator[None]:
    flight = task.in_flight.create(received_at=now)
    try:
        yield
    finally:
        with suppress(DatabaseError):  # the run is stored, and a stale row expires by itself
            flight.delete()


def add_baseline(task: Task, name: str, data: bytes, message: str = "", by: User | None = None) -> Submission:
    """Puts a marked row on the board. It replaces any of that name and keeps its id, and so its place in the list."""
    file = {"digest": blobs.store(data), "file_name": blobs.file_name(f"{name}.csv")}
    while True:
        scored = score(task, data)
        with changing(task) as current:
            if (current.solution, current.metric) == (task.solution, task.metric):
                earlier = current.submissions.filter(baseline=name)
                pk = earlier.values_list("pk", flat=True).first()
                earlier.delete()
                if by:
                    log(current, by, f"{'Replaced' if pk else 'Added'} the baseline {name}.")
                return scored.create(current, pk=pk, baseline=name, message=message, **file)
        task = current


def remove_baseline(task: Task, run_id: int, by: User) -> None:
    with changing(task):
        if run := task.submissions.filter(team=None, pk=run_id).first():
            run.delete()
            log(task, by, f"Removed the baseline {run.baseline}.")


def choose_finals(task: Task, user: User, run_ids: set[int]) -> None:
    with changing(task) as task:
        team = Viewer(task, user).require_team()
        schedule.check_not_over(task, team, timezone.now())
        if len(run_ids) > standings.FINAL_RUNS:
            raise Refusal(f"Choose at most {standings.FINAL_RUNS} runs as final.")
        chosen = team.submissions.counting().filter(pk__in=run_ids)
        if chosen.count() != len(run_ids):
            raise Refusal("Only your team's own ranked runs can be final.")
        team.submissions.update(final=False)
        chosen.update(final=True)
