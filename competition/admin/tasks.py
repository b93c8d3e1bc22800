from __future__ import annotations

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path

from competition import portable, standings, tasks
from competition.admin.task_form import TIMES, TaskForm
from competition.locking import changing, log
from competition.models import Task
from datasets.models import Dataset
from sharedtask.admin_base import Tool, ToolsAdmin
from sharedtask.forms import bound, refusals_on
from sharedtask.models import User
from sharedtask.views import person

OPTIONS = ["anonymous", "ladder", "late_submissions", "asks_for_report", "shows_mistakes"]


class ImportForm(forms.Form):
    archive = forms.FileField(help_text="As exported from this site or another.")


@admin.register(Task)
class TaskAdmin(ToolsAdmin):
    tools: dict[str, Tool] = {}
    owner_path = "organisers"
    form = TaskForm
    change_form_template = "competition/admin/task.html"
    change_list_template = "competition/admin/tasks.html"
    list_display = ["title", "slug", "status", "entry", "metric"]
    prepopulated_fields = {"slug": ["title"]}
    search_fields = ["title", "slug"]
    ordering = ["-pk"]
    actions = ["clone"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        data = ["metric"] if obj and obj.teams.filter(submissions__isnull=False).exists() else ["dataset", "metric"]
        return [
            (None, {"fields": ["title", "slug", "summary", *data, "is_live"]}),
            ("Times", {"fields": ["timezone", *TIMES]}),
            ("Entering", {"fields": ["entry", "join_code", "email_domains", "team_size", "daily_limit", "organisers"]}),
            ("Options", {"fields": OPTIONS}),
            ("Text", {"fields": ["description", "rules"]}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        # The metric changes with the solution, under Data; and what is published cannot be reopened.
        return (["metric"] if obj and obj.solution else []) + (TIMES if obj and obj.published_at else [])

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        offered = "dataset" in self.get_fieldsets(request, obj)[0][1]["fields"]
        built = Dataset.objects.exclude(files={}) if offered else Dataset.objects.none()
        form: Any = super().get_form(request, obj, change, **kwargs)
        mine = built if person(request).is_superuser else built.filter(owner=person(request))
        help_text = form.base_fields["dataset"].help_text
        form.base_fields["dataset"] = forms.ModelChoiceField(mine, required=False, help_text=help_text)
        form.base_fields["organisers"] = forms.ModelMultipleChoiceField(
            User.objects.filter(is_staff=True).order_by("email"),
            required=False,
            widget=forms.CheckboxSelectMultiple,
            help_text="Besides you and the site-wide organisers.",
        )
        return form

    def save_model(self, request: HttpRequest, obj: Task, form: Any, change: bool) -> None:
        if not change:
            obj.save()
        with changing(obj) as current:
            # Only what this form changed, so that a rescore or a publication in the meantime is kept.
            edited = [name for name in form.fields if name not in ("dataset", "organisers")]
            changed = [name for name in edited if getattr(obj, name) != getattr(current, name)]
            for name in changed:
                if not (current.published_at and name in TIMES):
                    setattr(current, name, getattr(obj, name))
            current.save()
            if "parsed" in form.cleaned_data and not current.submissions.exclude(team=None).exists():
                current.data_version += change and current.is_live and bool(current.solution)
                tasks.use_dataset(current, form.cleaned_data["dataset"], form.cleaned_data["parsed"])
            if "ladder" in changed:
                standings.refresh_all(current)
            if changed and current.is_live:
                log(current, person(request), f"Changed these settings: {', '.join(changed)}.")

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if not person(request).is_superuser:
            form.instance.organisers.add(request.user)

    def response_add(self, request: HttpRequest, obj: Task, post_url_continue: str | None = None) -> HttpResponse:
        messages.success(request, f"The task {obj} is saved.")
        return redirect("admin:competition_task_change", obj.pk)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if task := Task.objects.filter(pk=getattr(context.get("original"), "pk", 0)).first():
            context |= {"missing": tasks.missing(task), "cautions": tasks.cautions(task)}
        return super().render_change_form(request, context, *args, **kwargs)

    def view_on_site(self, task: Task) -> str:
        return task.get_absolute_url()

    @admin.action(description="Clone the selected tasks, without their people")
    def clone(self, request: HttpRequest, selected: QuerySet[Task]) -> None:
        for task in selected:
            messages.success(request, f"{portable.clone(task, person(request)).slug} is a draft copy of {task.slug}.")

    def get_urls(self) -> list[URLPattern]:
        own = path("import/", self.admin_site.admin_view(self.import_view), name="competition_task_import")
        return [own, *super().get_urls()]

    def import_view(self, request: HttpRequest) -> HttpResponse:
        form = bound(ImportForm, request)
        if form.is_valid():
            with refusals_on(form):
                task = portable.load(form.cleaned_data["archive"], person(request))
                messages.success(request, "The task is imported as a draft. Set its times and make it live.")
                return redirect("admin:competition_task_change", task.pk)
        context = self.admin_site.each_context(request) | {"title": "Import a task", "form": form, "opts": self.opts}
        return TemplateResponse(request, "competition/admin/import.html", context)
