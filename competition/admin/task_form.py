from __future__ import annotations

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.utils import timezone

from competition import tasks
from competition.models import Task
from datasets.models import Dataset
from sharedtask import times
from sharedtask.forms import LocalTimeField, refusals_on

TIMES = ["opens_at", "closes_at", "merge_deadline", "publish_at"]


class TaskForm(forms.ModelForm):
    """Times are typed and shown in the task's own zone."""

    dataset = forms.ModelChoiceField(
        Dataset.objects.none(),
        required=False,
        help_text="A dataset built on this site. For any other kind of task, save, then upload files under Data.",
    )
    timezone = forms.ChoiceField(
        choices=lambda: [(name, name) for name in times.zone_names()],
        initial="UTC",
        label="Time zone",
        help_text="The times below are in this zone, and daily runs reset at its midnight.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in set(TIMES) & set(self.fields):
            old = self.fields[name]
            self.fields[name] = LocalTimeField(label=old.label, required=old.required, help_text=old.help_text)
            moment = getattr(self.instance, name)
            self.initial[name] = moment and timezone.make_naive(moment, self.instance.zone).replace(microsecond=0)
        if not self.instance.pk:
            # No time is offered for the opening: the zone that it would be read in is not chosen yet.
            self.initial.update(rules=tasks.default_rules(), opens_at=None)
            self.fields["opens_at"].required = False
            self.fields["opens_at"].help_text = "Left empty, the task opens as soon as it is live."

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        zone = ZoneInfo(data.get("timezone", "UTC"))
        for name in TIMES:
            if isinstance(typed := data.get(name), datetime):
                stored = getattr(self.instance, name)
                # A new zone keeps the clock time of what is to come. What has passed stays where it was.
                kept = typed == self.initial[name] and (zone == self.instance.zone or stored <= timezone.now())
                data[name] = stored if kept else typed.replace(tzinfo=zone)
        if not self.instance.pk and not data.get("opens_at"):
            data["opens_at"] = timezone.now()
        for name in ("description", "rules"):
            # A browser changes the line ends, and participants would be told that the rules have changed.
            if name in data and data[name].splitlines() == getattr(self.instance, name).strip().splitlines():
                data[name] = getattr(self.instance, name)
        if not self.errors:
            self._check(data)
        super().clean()
        return data

    def _check(self, data: dict[str, Any]) -> None:
        task = self.instance
        if data.get("publish_at") and not (data["closes_at"] and data["publish_at"] >= data["closes_at"]):
            self.add_error("publish_at", "The ranking can be published only after the closing time.")
        if data.get("dataset"):
            with refusals_on(self, "dataset"):
                data["parsed"] = tasks.read_dataset(Task(metric=data.get("metric", task.metric)), data["dataset"])
        if data["is_live"]:
            draft = Task(pk=task.pk, solution=task.solution)
            for name in ("rules", "entry", "join_code", "email_domains"):
                setattr(draft, name, data[name])
            for need in tasks.missing(draft, with_dataset="parsed" in data):
                self.add_error(None, f"The task cannot be live yet. {need}")
