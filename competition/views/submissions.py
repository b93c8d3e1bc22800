from __future__ import annotations

from datetime import datetime

from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils import timezone

from competition import history, quota, schedule, submissions
from competition.models.submissions import MESSAGE_LENGTH
from competition.views.base import page, task_view
from competition.visibility import Viewer
from sharedtask import blobs
from sharedtask.errors import Refusal
from sharedtask.forms import bound, reported
from sharedtask.templatetags.presenting import score
from sharedtask.views import number, person


class UploadForm(forms.Form):
    file = forms.FileField(allow_empty_file=True, help_text="CSV, or a zip, gzip or Excel file that holds it.")
    message = forms.CharField(max_length=MESSAGE_LENGTH, required=False, help_text="What is new in this run?")


@task_view()
def submit(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = bound(UploadForm, request)
    now, task = timezone.now(), viewer.task
    if viewer.team is None and request.method != "POST":
        return redirect("team", task.slug)
    team, status, checked = viewer.require_team(), 200, None
    if form.is_valid():
        file = form.cleaned_data["file"]
        try:
            if request.POST.get("action") != "check":
                return _submitted(request, viewer, file, form.cleaned_data["message"], now)
            checked = {"notes": submissions.check_format(viewer, file.read())}
        except Refusal as refusal:
            form.add_error(None, forms.ValidationError(refusal.messages))
            status = refusal.status
    context = {"allowance": quota.allowance(task, team, now), "over": schedule.is_over(task, team, now)}
    return page(request, viewer, "competition/submit.html", status, form=form, checked=checked, **context)


def _submitted(request: HttpRequest, viewer: Viewer, file: UploadedFile, message: str, now: datetime) -> HttpResponse:
    upload = submissions.Upload(file.read(), file.name or "", message)
    receipt = submissions.submit(viewer.task, person(request), upload, now)
    subject = "This run scored" if receipt.submission.revealed else "Your team's score stays at"
    left = f"Runs left today: {receipt.allowance.left}."
    messages.success(request, f"{subject} {score(receipt.shown_score)} on the public partition. {left}")
    for note in receipt.notes:
        messages.info(request, note)
    return redirect("submissions", viewer.task.slug)


@task_view()
def listing(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if viewer.team is None:
        return redirect("team", viewer.task.slug)
    if request.method == "POST":
        with reported(request, "Your choice of final runs is saved."):
            submissions.choose_finals(viewer.task, person(request), set(map(number, request.POST.getlist("final"))))
        return redirect("submissions", viewer.task.slug)
    over = schedule.is_over(viewer.task, viewer.team, timezone.now())
    return page(request, viewer, "competition/history.html", entries=history.of(viewer, viewer.team), over=over)


@task_view()
def file(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponseBase:
    run = viewer.run(pk)
    return blobs.download(run.digest, run.file_name)
