from __future__ import annotations

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponseBase
from django.shortcuts import redirect

from competition import interventions, portable, rescoring, tasks
from competition.admin.tasks import TaskAdmin
from competition.models.tasks import metric_choices
from sharedtask import blobs
from sharedtask.admin_base import Page
from sharedtask.forms import FilesField, bound, refusals_on
from sharedtask.models import Job


class FilesForm(forms.Form):
    uploads = FilesField(label="Files", help_text="Participants get these. A file replaces any other of its name.")


class SolutionForm(forms.Form):
    solution = forms.FileField(
        required=False,
        help_text="The id, the columns to predict, and optionally Usage and Document. Left empty, the solution stays.",
    )
    metric = forms.ChoiceField(choices=metric_choices)
    public_percent = forms.IntegerField(
        initial=50, min_value=1, max_value=99, help_text="How to split a solution that has no Usage column."
    )
    reason = forms.CharField(required=False, max_length=500, help_text="For the task's log.")


@TaskAdmin.tool("data", "Data", 10)
def data(page: Page) -> HttpResponseBase:
    task, request = page.row, page.request
    if request.GET.get("download") == "solution" and task.solution:
        return blobs.download(task.solution, "solution.csv")
    if request.GET.get("download") == "task":
        return blobs.attachment(portable.export(task), f"{task.slug}.task.zip")
    if page.action == "remove":
        tasks.remove_file(task, request.POST.get("name", ""), page.user)
        return redirect(page.url())
    files_form = page.form(FilesForm, "files")
    if files_form.is_valid():
        digests = {blobs.file_name(file.name): blobs.store(file) for file in files_form.cleaned_data["uploads"]}
        with refusals_on(files_form), transaction.atomic():
            for name, digest in digests.items():
                tasks.add_file(task, name, digest, page.user)
            return redirect(page.url())
    form = page.form(SolutionForm, "solution", initial={"metric": task.metric})
    if form.is_valid():
        given = form.cleaned_data
        with refusals_on(form):
            content = given["solution"].read() if given["solution"] else task.solution and blobs.read(task.solution)
            share = given["public_percent"] / 100
            job = rescoring.replace_solution(task, content or b"", given["metric"], share, page.user, given["reason"])
            messages.success(request, "The rescore has started." if job else "The solution is set.")
            return redirect(page.url())
    job = Job.objects.filter(key=rescoring.key(task)).order_by("pk").last()
    return page.render("competition/admin/data.html", files_form=files_form, solution_form=form, job=job)


class TryForm(forms.Form):
    file = forms.FileField(allow_empty_file=True)
    reason = forms.CharField(required=False, max_length=500, help_text="For the task's log.")


@TaskAdmin.tool("try", "Try a file", 40)
def try_file(page: Page) -> HttpResponseBase:
    form, result = bound(TryForm, page.request), None
    if form.is_valid():
        with refusals_on(form):
            file, why = form.cleaned_data["file"], form.cleaned_data["reason"]
            result = interventions.try_file(page.row, file.read(), file.name, page.user, why)
    parts = result and {"Public": result.public, "Private": result.private}
    return page.render("competition/admin/try.html", form=form, result=result, parts=parts)
