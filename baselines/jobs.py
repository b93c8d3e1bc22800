"""Baselines run on a task's own files."""

from __future__ import annotations

from baselines import running
from baselines.taggers import BASELINES
from baselines.taggers.base import Progress
from competition import submissions, tasks
from competition.models import Submission, Task
from sharedtask import jobs
from sharedtask.errors import Refusal
from sharedtask.models import Job, User


def add_to_board(task: Task, name: str, progress: Progress) -> Submission:
    data = tasks.casing_data(task)
    predictions = running.predict(running.train(name, data, None, progress), data)
    message = f"baseline {name}, on version {task.data_version} of the data"
    return submissions.add_baseline(task, BASELINES[name].title, predictions, message)


def key(task: Task, name: str = "") -> str:
    return f"baseline:{task.pk}:{name}"


def queue(task: Task, name: str, by: User) -> Job:
    if not tasks.is_casing(task):
        raise Refusal(f"{task} is not a casing task. Upload a baseline's predictions under Baselines instead.")
    title = f"Run the {BASELINES[name].title} on {task}"
    return jobs.enqueue(baseline_job, title, key(task, name), owner=by, task_id=task.pk, name=name)


def baseline_job(run: jobs.Run, task_id: int, name: str) -> None:
    if task := Task.objects.filter(pk=task_id).first():
        add_to_board(task, name, run.progress)
