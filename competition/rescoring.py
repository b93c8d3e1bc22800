"""Replacing a task's solution or metric. Every run is scored first, and then the board changes in one step."""

from __future__ import annotations

from copy import copy

from django.utils.crypto import salted_hmac

from competition import publishing, solutions, standings, submissions
from competition.locking import changing, log
from competition.models import Statistics, Submission, Task
from competition.scoring.metrics import METRICS
from competition.scoring.partitioning import with_usage
from competition.scoring.solution import read_solution
from competition.submissions import Scored
from sharedtask import blobs, jobs
from sharedtask.errors import BadFile, Refusal
from sharedtask.models import Job, User


def key(task: Task) -> str:
    return f"rescore:{task.pk}"


def replace_solution(task: Task, data: bytes, metric: str, public_share: float, by: User, why: str) -> Job | None:
    """A task with no runs changes at once. Otherwise this returns the job that changes it."""
    # The same each time, so that a corrected file keeps its split; but not the seed itself, which reports print.
    data = with_usage(data, public_share, int(salted_hmac("split", str(task.seed)).hexdigest(), 16))
    read_solution(data, METRICS[metric].kind)
    digest = blobs.store(data)
    with changing(task) as task:
        if task.files.filter(digest=digest).exists():
            raise Refusal("Participants can download this very file. Remove it from their files first.")
        if Job.objects.filter(key=key(task), state__in=[jobs.QUEUED, jobs.RUNNING]).exists():
            raise Refusal("A rescore is under way. Wait for it to end.")
        if task.submissions.exists():
            arguments = {"task_id": task.pk, "digest": digest, "metric": metric, "why": why}
            return jobs.enqueue(rescore_job, f"Rescore {task}", key(task), owner=by, **arguments)  # type: ignore[arg-type]
        _swap(task, digest, metric, {})
        log(task, by, "Set the solution.", why)
        return None


def rescore_job(run: jobs.Run, task_id: int, digest: str, metric: str, why: str) -> None:
    if not (task := Task.objects.filter(pk=task_id).first()):
        return
    future = copy(task)
    future.solution, future.metric = digest, metric
    scored: dict[str, Scored] = {}  # by file, since a baseline keeps its id when it is replaced
    for done, submission in enumerate(runs := list(task.submissions.only("digest"))):
        run.progress(done / len(runs), f"Scoring run {done + 1:,} of {len(runs):,}")
        scored[submission.digest] = _scored(future, submission)
    with changing(task) as task:
        for submission in task.submissions.only("digest"):
            if submission.digest not in scored:  # it arrived meanwhile
                scored[submission.digest] = _scored(future, submission)
        _swap(task, digest, metric, scored)
        log(task, run.job.owner, f"Replaced the solution and rescored {task.submissions.count():,} runs.", why)


def _scored(task: Task, run: Submission) -> Scored:
    try:
        return submissions.score(task, blobs.read(run.digest))
    except BadFile as error:
        raise BadFile(
            f"Run {run.pk} does not fit the new solution, so the old scores stand.", *error.messages
        ) from error


def _swap(task: Task, digest: str, metric: str, scored: dict[str, Scored]) -> None:
    task.solution, task.metric = digest, metric
    task.facts = solutions.describe(solutions.of(task))
    task.save(update_fields=["solution", "metric", "facts"])
    Statistics.objects.filter(submission__task=task).delete()
    rows = []
    for run in task.submissions.only("digest"):
        Submission.objects.filter(pk=run.pk).update(**scored[run.digest].fields)
        rows += scored[run.digest].rows(run)
    Statistics.objects.bulk_create(rows, batch_size=200)
    standings.refresh_all(task)
    if task.published_at:
        publishing.note_revealed(task)
